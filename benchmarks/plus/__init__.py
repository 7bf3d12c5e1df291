"""The studies behind docs/mqs-plus.md."""
