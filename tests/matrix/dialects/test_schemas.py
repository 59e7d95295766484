"""Our signatures against the formats' own packages."""

import subprocess
import sys

import onnx
import pytest
import tflite

from opmatrix.matrix.dialects import dialect
from opmatrix.matrix.dialects.tflite_tables import accessors, names_of
from opmatrix.matrix.loader import parse_matrix
from opmatrix.validation.validator import Validator

ONNX, TFLITE = dialect("onnx"), dialect("tflite")
VALUES = {"int": 1, "float": 1.0, "string": "a", "list of int": [1], "list of float": [1.0], "list of string": ["a"]}


def test_types_have_onnxs_numbers():
    names = {code: ONNX.type_name(name) for name, code in onnx.TensorProto.DataType.items() if code}
    assert names == ONNX.type_codes


def test_every_version_of_every_schema_has_its_tensors_and_defaults():
    for schema in onnx.defs.get_all_schemas_with_history():
        signatures = ONNX.signatures(ONNX.full_name(schema.domain, schema.name))
        (signature,) = [each for each in signatures if each.since == schema.since_version]
        assert (len(signature.inputs), len(signature.outputs)) == (len(schema.inputs), len(schema.outputs))
        for name, stated in schema.attributes.items():
            if signature.attrs[name].type != "opaque":
                default = onnx.helper.get_attribute_value(stated.default_value) if stated.default_value.type else None
                if "string" in signature.attrs[name].type and default is not None:
                    default = default.decode() if isinstance(default, bytes) else [*map(bytes.decode, default)]
                assert signature.attrs[name].default == pytest.approx(default), (schema.name, name)


def test_the_schemas_are_read_without_the_package_which_still_imports_afterwards():
    script = """
import sys
from opmatrix.matrix.dialects import dialect
assert dialect("onnx").signatures("Relu") and not {"onnx", "numpy"} & sys.modules.keys()
import onnx
assert onnx.defs.get_schema("Relu").name == "Relu"
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_builtin_tflite_operator_has_operands_and_every_option_table_an_operator():
    lacking = set(names_of(tflite.BuiltinOperator).values()) - set(TFLITE.names)
    assert lacking == {"CUSTOM", "DELEGATE", "PLACEHOLDER_FOR_GREATER_OP_CODES"}
    ours = {frozenset(TFLITE.signatures(op)[0].attrs) for op in TFLITE.names}
    tables = [name for name in names_of(tflite.BuiltinOptions).values() if name != "NONE"]
    assert [name for name in tables if frozenset(accessors(getattr(tflite, name))) not in ours] == []


@pytest.mark.parametrize("words", [ONNX, TFLITE], ids=lambda each: each.name)
def test_the_newest_version_of_every_operator_on_tensors_takes_a_node(words):
    def row(op):
        cells = (f"{each.name}: float32" for each in words.signatures(op)[0].operands)
        return "" if words is ONNX else ", ".join(cells)

    def described(operands, types):
        tensors = {each.name: {"dtype": types[each.name]} for each in operands}
        return {each.name: [tensors[each.name]] if each.variadic else tensors[each.name] for each in operands}

    text = f"format: 1\ndialect: {words.name}\noperators:\n"
    text += "".join(f"  {op}: {{types: [{{{row(op)}}}]}}\n" for op in words.names)
    validator, judged = Validator(parse_matrix(text.encode(), lazy=True)), 0
    for op, operator in validator.matrix.operators.items():
        for first in operator.rows["default"][:1]:
            types = dict(zip(operator.columns, first.types, strict=True))
            attrs = {name: VALUES[str(each.type)] for name, each in operator.attrs.items() if each.required}
            inputs, outputs = described(operator.inputs, types), described(operator.outputs, types)
            verdict = validator.validate({"op": op, "inputs": inputs, "outputs": outputs, "attrs": attrs})
            assert verdict, str(verdict)
            judged += 1
    assert judged > 0.9 * len(words.names)
