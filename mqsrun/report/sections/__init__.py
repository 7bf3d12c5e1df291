"""A report's parts. Each module words one section, and what it adds to the opening findings."""
