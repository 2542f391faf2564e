"""What `bjc check` and `bjc explain` do: they find the files, run the analysis and print what it found."""
