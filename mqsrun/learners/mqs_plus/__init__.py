"""This project's own method: one small tree, distilled from an ensemble of random trees."""
