"""The one tree type that every learner yields, and what can be done with any tree."""
