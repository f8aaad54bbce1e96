"""The regulators of a network, and the genes that they bind."""
