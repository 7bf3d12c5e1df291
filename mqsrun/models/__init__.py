"""A model is a fitted tree with the facts of its table: to fit, save, apply and export."""
