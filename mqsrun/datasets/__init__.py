"""Getting a table. It goes one way, and `load.py` takes it through each step:

1. `sources/` says which file a name stands for, and fetches it.
2. `formats/` turns the file's bytes into rows of text.
3. `cells.py` holds that text, as codes into `vocabulary.py`. `reshape.py` gives a table one cell
   for each sample and marker, and `genotypes.py` reads such cells by the grammar of `calls.py`.
4. `roles.py` picks the target, the attributes and the rows.
5. `columns.py` gives each column its type, and reads numbers by `numerals.py`.
6. `checks.py` warns of what may be misread, and `dataset.py` holds the result.
"""
