"""Divides a long sweep in two: a seeded sample for `pytest`, and all the rest for `pytest -m exhaustive`."""

import random

import pytest


def in_two_parts(sample, rest, *before):
    """Parameters for a test that takes `before`, and then one part of a sweep. An empty part is left out."""
    parts = [("sample", sample, ()), ("rest", rest, pytest.mark.exhaustive)]
    return [
        pytest.param(*before, part, id="-".join([*map(str, before), name]), marks=marks)
        for name, part, marks in parts
        if part
    ]


def one_of_each(items, kind, seed=""):
    """A sample that has one item of each kind, and the rest."""
    chosen = {kind(item): item for item in random.Random(seed).sample(items, len(items))}.values()
    return [item for item in items if item in chosen], [item for item in items if item not in chosen]
