import copy

import msgspec
import pytest

from opmatrix.validation.tensor import flat_items
from tests.acl_data import ACL_TARGETS, measured_types, measured_verdicts
from tests.sampling import OWN_OPERATORS

pytestmark = pytest.mark.parametrize("target", ACL_TARGETS)


def over(columns, operator, rows):
    return {tuple(types[operator.columns.index(name)] for name in columns) for types in rows}


def test_a_target_has_exactly_the_measured_rows(matrix, target):
    measured = measured_types(target)
    assert {name for name, operator in OWN_OPERATORS.items() if target in operator.rows} == set(measured)
    for name, entry in measured.items():
        operator = matrix.operators[name]
        rows = over(entry["columns"], operator, [row.types for row in operator.rows[target]])
        assert rows == set(map(tuple, entry["supported"])), name


def test_the_faults_of_acls_docs_are_the_measured_ones(matrix, target):
    for name, entry in measured_types(target).items():
        operator = matrix.operators[name]
        faults = operator.doc_faults.get(target)
        for kind in ("documented_only", "missing_from_table"):
            assert over(entry["columns"], operator, getattr(faults, kind, ())) == set(map(tuple, entry.get(kind, [])))
        accepted = entry.get("accepted_only", [])
        assert getattr(faults, "accepted_only_count", 0) == len(accepted), name
        if accepted:
            assert over(entry["columns"], operator, [faults.accepted_only_example]) <= set(map(tuple, accepted))


def test_verdicts_agree(validator, target):
    cases = measured_verdicts(target)
    assert [case for case in cases if validator.validate(case["config"]).supported != case["supported"]] == []


def test_supported_cases_infer_their_shapes_and_default_accepts_them(validator, target):
    for case in (case for case in measured_verdicts(target) if case["supported"]):
        config = copy.deepcopy(case["config"])
        shapes = {name: tuple(tensor.pop("shape")) for name, tensor in flat_items(config["outputs"])}
        for asked in (target, "default"):
            verdict = validator.validate({**config, "target": asked})
            assert {name: tensor.shape for name, tensor in flat_items(verdict.outputs)} == shapes, config


def test_every_suggestion_is_itself_supported(validator, target):
    for case in measured_verdicts(target):
        verdict = validator.validate(case["config"])
        assert verdict.suggestions or case["supported"] or case["case"] == "shape", case
        for suggestion in verdict.suggestions:
            assert validator.validate(msgspec.to_builtins(suggestion.config)).supported, suggestion


def test_a_verdict_is_the_same_in_process_and_as_json(validator, target):
    for case in measured_verdicts(target):
        verdict, text = validator.validate(case["config"]), validator.validate_to_json(case["config"])
        assert text == msgspec.json.encode(verdict)
        sent = msgspec.json.decode(text)["suggestions"]
        assert [each.config for each in verdict.suggestions] == [each["config"] for each in sent]
