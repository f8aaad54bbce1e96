"""The principal components of the samples, in which genes are clustered, fitted and compared."""
