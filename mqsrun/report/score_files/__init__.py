"""Reading the scores that `mqsrun compare` tests, from a table that anyone may have made."""
