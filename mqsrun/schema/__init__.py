"""What a column is, and how its cells are read. It is decided once, and then only applied.

A column's `Reading` is a small record that goes to and from JSON. `decide.py` chooses its kind by
the column's texts, and its `read` converts new `Cells` or raises `Misfit`.
Nothing here knows of files or of trees.
"""
