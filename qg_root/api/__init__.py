"""nSD, fits and tags on users' own arrays and data frames."""
