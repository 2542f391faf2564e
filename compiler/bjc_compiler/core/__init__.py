"""The few forms that every check comes down to. Analysis and the generator read these, not the surface forms."""
