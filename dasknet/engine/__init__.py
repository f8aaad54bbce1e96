"""Tasks, and the Dask clusters that run them."""
