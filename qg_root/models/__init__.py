"""Statistics on histograms and bounded samples. Only `roofit` touches ROOT."""
