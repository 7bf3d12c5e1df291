"""Getting a table. It goes one way, and `load.py` takes it through each step:

1. `sources/` says which file a name stands for, and fetches it.
2. `formats/` turns the file's bytes into a `Table` of text. `genotypes/` has the layouts of
   laboratories, and gives each call one spelling.
3. `rows.py` makes sure that the header is one, and that each row is an example.
4. `roles.py` picks the target, and leaves out IDs.
5. `columns.py` has `mqsrun.schema` decide each column's kind, or apply a saved one.
6. `dataset.py` holds the result: a DataFrame, its schema, and the account of what was read.

A doubtful file has one of two ends. If it has one sensible reading, a *note* in the account says
so. If it has two, an error names the option for each.
"""
