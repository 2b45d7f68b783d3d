"""Which files to read, and which of their columns make a jet. Nothing here needs ROOT."""
