"""Building, feeding and inspecting any estimator, ours or a user's."""
