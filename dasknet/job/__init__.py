"""Job files: any chain of the analyses in one TOML file."""
