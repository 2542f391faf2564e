"""Drafting with no model: cues propose forms, words pick events, and labels prune."""
