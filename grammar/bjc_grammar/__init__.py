"""The judge language: its grammar, its IR, and the ways to read and write it."""
