"""Doing the runs that a plan has and a store lacks."""
