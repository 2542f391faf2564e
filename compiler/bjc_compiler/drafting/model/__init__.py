"""Drafting with a model: it proposes, and the parser, the lint passes and the samples check."""
