"""Runs compiled judges over agent logs."""
