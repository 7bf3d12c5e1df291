"""Panels: the fewest whole columns that tell the classes of a table apart."""
