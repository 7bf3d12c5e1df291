"""All that knows the paper: its figures, its conventions and the verdict on them."""
