"""Running a study: from a config to stored runs."""
