"""Sets of genes: regulons, signatures and ontologies."""
