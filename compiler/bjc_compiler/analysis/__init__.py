"""What can be known of a judge without trusting it: lint passes, examples and explanations."""
