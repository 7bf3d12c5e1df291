"""Tables of genotypes.

`vcf` and `laboratory` read the layouts that announce themselves, and `reshape` gives any other one
a cell for each sample and marker. `samples` finds the names and the notes in such a table, and
stops at `signs` of another layout. `states` reads the markers by the grammar in `calls`, and
`no_results` has the codes for a failed test.
"""
