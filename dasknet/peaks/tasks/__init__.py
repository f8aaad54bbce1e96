"""The tasks of peak calling."""
