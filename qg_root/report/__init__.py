"""Words, tables and figures, made from the content of results.json alone."""
