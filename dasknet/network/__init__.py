"""The time-varying hierarchical network."""
