"""What a column is, and how its cells are read. It is decided once, and then only applied.

A schema gives each column's name a *kind*: a small record that goes to and from JSON. Its `learn`
accepts a column or declines it, and its `read` converts new cells or raises `Misfit`.

| Module        | Has                                                         |
|---------------|-------------------------------------------------------------|
| `cells.py`    | a column of text                                            |
| `kind.py`     | what all kinds share, such as the markers of a missing cell |
| `number.py`   | `Number`                                                    |
| `date.py`     | `Date` and `Time`                                           |
| `category.py` | `Category` and `Truth`                                      |
| `spelling.py` | which texts are one value                                   |
| `decide.py`   | the choice among the kinds                                  |

Nothing here knows of files or of trees. `trees/schema.py` starts where this ends: it numbers the
values of a DataFrame.
"""
