"""The tasks on blocks of cells."""
