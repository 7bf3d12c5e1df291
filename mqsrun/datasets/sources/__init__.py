"""Where data sets come from: the catalogue, UCI, OpenML and any address."""
