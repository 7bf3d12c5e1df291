"""Where data sets come from: the catalogue and downloads."""
