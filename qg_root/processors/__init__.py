"""The per-file tasks, which drive the C++ library's data frames, and where they run."""
