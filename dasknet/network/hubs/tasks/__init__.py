"""From the inputs to the candidate edges."""
