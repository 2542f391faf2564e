"""The behavior judge compiler."""
