"""Divides a long sweep in two: a seeded sample for `pytest`, and all the rest for `pytest -m exhaustive`."""

import random
from functools import cache
from inspect import signature

import pytest
from hypothesis import given, seed, settings

from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.matrix.loader import builtin_matrix

_ROWS_PER_FURTHER_SAMPLE = 25
# Those that we run. The shipped matrix also has some that only ACL has.
OWN_OPERATORS = {name: each for name, each in builtin_matrix().operators.items() if "default" in each.rows}


def in_two_parts(items, is_sampled, *before):
    """Parameters for a test that takes `before`, and then one part of the items. An empty part is left out."""
    parts = {"sample": [], "rest": []}
    for item in items:
        parts["sample" if is_sampled(item) else "rest"].append(item)
    return [
        pytest.param(*before, part, id="-".join([*before, name]), marks=marked(name == "sample"))
        for name, part in parts.items()
        if part
    ]


def marked(is_sampled):
    return [] if is_sampled else [pytest.mark.exhaustive]


def shuffled(items, name=""):
    return random.Random(name).sample(list(items), len(items))


def rows_of(op):
    return [row.types for row in builtin_matrix().operators[op].rows["default"]]


@cache
def sampled_rows(op):
    """Every sweep takes the same rows, as builds are most of the cost. F32 and QASYMM8 reach all the kernels."""
    rows = shuffled(rows_of(op), op)
    floats = max(rows, key=lambda types: types.count("F32"))
    other = max(rows, key=lambda types: (types != floats, types.count("QASYMM8")))
    return {floats, other, *rows[: len(rows) // _ROWS_PER_FURTHER_SAMPLE]}


def one_of_each_kind(op, rows):
    """Of the rows that differ only in their types' widths and signs, one. Each operator draws other ones."""

    def kind(types):
        dtypes = (STANDARD_TYPES[name] for name in types if name)
        return tuple((each.is_float, each.quantization, each.name == types[0]) for each in dtypes)

    drawn = sorted(shuffled(rows, op), key=sampled_rows(op).__contains__)
    chosen = {kind(types): types for types in drawn}.values()
    return [types for types in rows if types in chosen]


def every_row(test, rows_of=rows_of):
    """Runs a test that takes `op` and `rows` on all the rows of each shipped operator."""
    parts = [part for op in OWN_OPERATORS for part in in_two_parts(rows_of(op), sampled_rows(op).__contains__, op)]
    return pytest.mark.parametrize(("op", "rows"), parts)(test)


def every_kind_of_row(test):
    """For a test of the cases or the plans. The kernels themselves are proven on every row."""
    return every_row(test, lambda op: one_of_each_kind(op, rows_of(op)))


def given_in_two_parts(*strategies, sample, rest, **options):
    """Hypothesis's `given`, with so many examples in each part. The two draw from different seeds."""

    def decorate(test):
        @pytest.mark.parametrize("examples", [sample, pytest.param(rest, marks=marked(False))], ids=["sample", "rest"])
        def run(request, examples):
            drawn = seed(examples)(settings(max_examples=examples, **options)(given(*strategies)(test)))
            drawn(*map(request.getfixturevalue, signature(drawn).parameters))

        return run

    return decorate


def some_of(cases, count):
    """Parameters, of which so many are the sample."""
    chosen = shuffled(range(len(cases)))[:count]
    rows = (case if isinstance(case, tuple) else (case,) for case in cases)
    return [pytest.param(*row, marks=marked(at in chosen)) for at, row in enumerate(rows)]
