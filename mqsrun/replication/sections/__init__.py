"""The sections that the replication adds to a report."""
