"""Text, workbooks and other containers as cells and numbers."""
