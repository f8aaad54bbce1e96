"""The tasks of the network analysis, and the steps that run them."""
