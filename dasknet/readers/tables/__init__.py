"""Text, workbooks and other containers as fields and numbers."""
