"""From a spec and sample runs to a judge, and from an edited spec to an edited judge."""
