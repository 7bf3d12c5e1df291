"""One document, written down in each format. Each module escapes all text for its own."""
