"""A study's results in other tools' formats."""
