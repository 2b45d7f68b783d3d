"""Makes ROOT files of jets: by conversion, by download, or with Pythia."""
