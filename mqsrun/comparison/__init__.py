"""A study's tests, on anyone's table of scores. docs/compare.md states the rules.

`table` reads the file as text. `layout` finds each column's role by its cells and by its `names`.
`scores` averages the runs, past the `checks`, and `result` tests and words the outcome.
"""
