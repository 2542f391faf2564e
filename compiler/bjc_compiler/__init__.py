"""From a spec to a judge IR, and from the IR to a standalone module."""
