"""Getting a table: the catalogue, downloads, users' files, and splits."""
