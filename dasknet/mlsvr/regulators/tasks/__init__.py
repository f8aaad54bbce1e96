"""The regulators' test and the search for cooperation, as tasks."""
