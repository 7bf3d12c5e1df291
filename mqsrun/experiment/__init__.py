"""What users do with a study: plan it, run it, merge its parts and report on it."""
