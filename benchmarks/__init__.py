"""Seeded benchmarks. Run them with `python -m benchmarks [NAME...]`."""
