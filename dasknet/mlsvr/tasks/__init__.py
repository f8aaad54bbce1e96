"""The tasks of ml-SVR, and the steps that run them."""
