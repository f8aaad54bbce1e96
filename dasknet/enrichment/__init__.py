"""Over-representation of gene sets in modules."""
