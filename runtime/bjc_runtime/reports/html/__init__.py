"""The HTML report: one file that needs nothing else. The review page shares its look and its parts."""
