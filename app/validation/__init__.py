"""Turns a matrix into validate(): verdicts, inferred outputs and suggestions."""
