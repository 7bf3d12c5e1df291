"""Panels: the fewest whole columns that tell the classes of a table apart.

`panel` checks the options and has the columns encoded (`encoding`) and filtered (`quality`).
`search` gives them to the cover engine as a `table`, and `doubts` checks the answer.
`identify` and a `key` then name new samples, which `reference` spells as the known ones.
"""
