"""ChIP-seq sheets, reads and peaks."""
