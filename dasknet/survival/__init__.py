"""Patient survival by the expression of a module."""
