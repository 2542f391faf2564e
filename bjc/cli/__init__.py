"""The `bjc` command line. Commands parse options and import their work only when they run."""
