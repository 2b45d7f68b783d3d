"""The steps that jobs share, between the processors and what users call."""
