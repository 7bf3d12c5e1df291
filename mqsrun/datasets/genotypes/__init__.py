"""Tables of genotypes.

`vcf.py`, `marker_rows.py` and `laboratory.py` read the layouts that announce themselves.
`reshape.py` gives any other table one cell for each sample and marker. The result is a
`MarkerTable`, whose cells `states.py` then reads by the grammar of `calls.py`.
"""
