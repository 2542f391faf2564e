"""What the HTML report and the review page are both built from."""
