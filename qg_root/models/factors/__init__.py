"""Scale factors between data and simulation. docs/scale_factors.md gives the method."""
