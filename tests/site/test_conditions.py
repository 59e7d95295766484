from opmatrix.site.conditions import RowConditions, common_rule_ids
from tests.acl_data import ACL_TARGETS, measured_verdicts


def test_a_rule_that_refuses_a_config_is_a_condition_of_its_row_unless_every_row_shares_it(matrix, validator):
    common, seen = common_rule_ids(matrix), 0
    for target in ACL_TARGETS:
        conditions = {op: RowConditions(matrix, each, common, {}).on(target) for op, each in matrix.operators.items()}
        for case in measured_verdicts(target):
            config = case["config"] | {"target": target}
            operator, verdict = matrix.operators[config["op"]], validator.validate(config, suggestions=False)
            tensors = config["inputs"] | config["outputs"]
            stated = [tensors.get(name) for name in operator.columns]
            types = tuple(each and (each[0] if isinstance(each, list) else each)["dtype"] for each in stated)
            own = {each.id for each in (*operator.rules, *operator.warnings) if "default" not in each.targets}
            found = own & {each.rule for each in verdict.failures + verdict.warnings}
            if found and types in conditions[operator.name]:
                assert found <= {each.anchor for each in conditions[operator.name][types]}, config
                seen += 1
    assert seen > 100


def test_a_rule_that_a_rows_types_satisfy_is_no_condition_of_it(matrix):
    conditions = RowConditions(matrix, matrix.operators["reshape"], common_rule_ids(matrix), {}).on("acl-52.3")
    assert conditions["F32", "F32"] == []
    assert [each.anchor for each in conditions["F16", "F16"]] == ["capabilities"]
    assert [each.anchor for each in conditions["QASYMM8", "QASYMM8"]] == ["same-quantization"]
