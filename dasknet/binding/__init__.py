"""Which regulators bind which genes, from ChIP-seq peaks or from motifs."""
