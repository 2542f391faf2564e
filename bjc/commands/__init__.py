"""What each command does, once `cli` has parsed its options."""
