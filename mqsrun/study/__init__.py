"""Running a study: from a config to stored runs.

`config` reads the YAML, `planning` lists a `Task` for each run, `running` turns each missing one
into an `Outcome` with the help of `estimators`, and `results` stores and scores them.
"""
