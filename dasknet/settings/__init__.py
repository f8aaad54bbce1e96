"""One settings model per analysis, shared by the command line, the Python functions and job files."""
