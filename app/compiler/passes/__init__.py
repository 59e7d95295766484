"""Rewrites that give a value a cheaper producer. What it was made from before can still be computed."""
