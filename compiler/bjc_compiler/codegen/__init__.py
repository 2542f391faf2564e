"""The back end: checks become automata, wired to events by handlers, and linked with the prelude."""
