"""Model and tensor files, in their own words. Nothing here knows our operators."""
