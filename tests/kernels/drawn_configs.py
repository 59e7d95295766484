"""Hypothesis strategies for configs: known ones, changed a little, so that many still hold and many just fail to."""

import copy
from functools import cache

import msgspec
from hypothesis import strategies as st

from opmatrix.matrix.loader import builtin_matrix
from opmatrix.probe.values.cases import cases
from tests.acl_data import ACL_TARGETS, measured_verdicts
from tests.sampling import OWN_OPERATORS

MATRIX = builtin_matrix()
JUNK = st.sampled_from([None, True, -1, 0, 2**31, 2**64, 0.0, 1e300, float("nan"), "", "F33", [], [[]], [0], {}])


@cache
def _measured(op):
    verdicts = (each for target in ACL_TARGETS for each in measured_verdicts(target))
    return [each["config"] for each in verdicts if each["config"]["op"] == op]


@cache
def _proven(op, types):
    return [msgspec.json.decode(msgspec.json.encode(case.config)) for case in cases(MATRIX.operators[op], types, 0)]


def _places(value):
    """Every (container, key) in a config, but for the insides of long lists of scales."""
    keys = value if isinstance(value, dict) else range(min(len(value), 8)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])


def _tensors(config, sides=("inputs", "outputs")):
    operands = [each for side in sides for each in config.get(side, {}).values()]
    return [each for operand in operands for each in (operand if isinstance(operand, list) else [operand])]


def _resize_everywhere(draw, config):
    """Sizes that matched still do."""
    sizes = sorted({size for each in _tensors(config, ["inputs"]) for size in each["shape"]})
    old, new = draw(st.sampled_from(sizes or [1])), draw(st.integers(1, 70))
    for each in _tensors(config, ["inputs"]):
        each["shape"] = [new if size == old else size for size in each["shape"]]
    for each in _tensors(config):
        if isinstance(each.get("scale"), list) and len(each["scale"]) == old:
            each["scale"] = (each["scale"] * new)[:new]
    for each in _tensors(config, ["outputs"]):
        each.pop("shape", None)


def _reshape_one(draw, config):
    each = draw(st.sampled_from(_tensors(config, ["inputs"])))
    at = draw(st.integers(0, len(each["shape"])))
    each["shape"][at : at + draw(st.integers(0, 1))] = draw(st.lists(st.integers(1, 9), max_size=1))


def _retype_one(draw, config):
    draw(st.sampled_from(_tensors(config)))["dtype"] = draw(st.sampled_from(list(MATRIX.data_types)))


def _nudge_attribute(draw, config):
    attributes = MATRIX.operators[config["op"]].attrs
    attrs = config.setdefault("attrs", {})
    numbers = [(within, key) for within, key in _places(attrs) if type(within[key]) is int]
    for within, key in draw(st.lists(st.sampled_from(numbers), max_size=2)) if numbers else ():
        within[key] += draw(st.integers(-2, 3))
    for name, attribute in attributes.items():
        if attribute.choices and name != "layout" and draw(st.booleans()):
            attrs[name] = draw(st.sampled_from(attribute.choices))
    for each in _tensors(config, ["outputs"]):
        each.pop("shape", None)


def _spoil(draw, config):
    within, key = draw(st.sampled_from(list(_places(config))))
    if draw(st.booleans()):
        del within[key]
    else:
        within[key] = copy.deepcopy(draw(JUNK))


@st.composite
def configs(draw):
    op = draw(st.sampled_from(list(OWN_OPERATORS)))
    row = draw(st.sampled_from(MATRIX.operators[op].rows["default"]))
    known = _measured(op) if draw(st.booleans()) and _measured(op) else _proven(op, row.types)
    config = copy.deepcopy(draw(st.sampled_from(known)))
    config["target"] = draw(st.sampled_from([*MATRIX.operators[op].rows] * 4 + [*MATRIX.targets]))
    changes = [_resize_everywhere, _resize_everywhere, _nudge_attribute, _nudge_attribute, _reshape_one, _retype_one]
    for change in draw(st.lists(st.sampled_from(changes), max_size=3)):
        change(draw, config)
    if draw(st.integers(0, 7)) == 7:
        _spoil(draw, config)
    return config
