"""Tables of genotypes.

| Module | Job |
|---|---|
| `vcf`, `marker_rows`, `laboratory` | The layouts that announce themselves |
| `reshape` | One cell for each sample and marker, from any other layout |
| `markers` | The steps from such a table to states, which are: |
| `roles` | which column names the samples, and which rows are notes; |
| `survey` | whether the cells are calls, and which columns are markers; |
| `coding` | which notation of `calls` they have; |
| `states` | each cell's state. `no_results` has the usual codes for a failed test. |
"""
