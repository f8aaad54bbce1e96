"""ml-SVR as it was published."""
