"""Results, rendered for people and for CI."""
