"""Runs a compiled judge over logs: on one core, on all of them, or on a cluster."""
