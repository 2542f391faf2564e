"""The scorers that come with bjc. Each is listed in `registry.py`."""
