"""Where data sets come from: the catalogue, UCI, OpenML and any address.

Only `opening.py` needs pandas, so that `mqsrun list` and `mqsrun fetch` start quickly.
"""
