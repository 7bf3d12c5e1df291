"""The set-cover engine and its solvers. It knows nothing of trees or of files."""
