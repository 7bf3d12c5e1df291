"""This project's own method: query sets, their voters, and the tree that sums up the vote."""
