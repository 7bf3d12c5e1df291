"""The figures. Each reads what is already computed, and returns a finished `Figure`."""
