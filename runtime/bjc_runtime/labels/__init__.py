"""Known verdicts, which calibration measures a judge by and drafting learns from."""
