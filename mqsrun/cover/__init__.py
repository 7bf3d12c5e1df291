"""The set-cover engine and its solvers. It knows nothing of trees or of files.

A cover is a set of columns that separates every two rows of different class. Each such pair of
rows gives a clause: the columns that separate it. A cover hits (has a column of) every clause.
"""
