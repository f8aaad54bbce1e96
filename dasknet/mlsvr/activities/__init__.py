"""Each regulator's activity in each sample."""
