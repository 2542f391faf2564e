"""The scorers that come with bjc. Each is listed in `suites.registry`."""
