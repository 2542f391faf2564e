"""What every other package needs: errors, files, YAML, masking, regular expressions and spelling."""

__version__ = "0.2.1"
