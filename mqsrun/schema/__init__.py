"""What a column is, and how its cells are read. It is decided once, and then only applied.

A schema gives each column's name a *kind*: a small record that goes to and from JSON. `decide.py`
chooses it by a column's texts, and its `read` converts new `Cells` or raises `Misfit`.
Nothing here knows of files or of trees.
"""
