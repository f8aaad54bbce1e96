"""Where input comes from: files, DataFrames and their fingerprints."""
