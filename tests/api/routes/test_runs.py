import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import load, save

from opmatrix.formats.arrays import NUMPY_TYPES
from opmatrix.formats.tensors.outputs import Outputs
from opmatrix.probe.values.comparison import compare
from opmatrix.validation.tensor import flat_items
from tests.acl_data import measured_results
from tests.api.samples import SAFETENSORS, addition, copying, output, problem, run_file, tensor
from tests.sampling import in_two_parts, sampled_rows, shuffled

ONES = np.ones((2, 3), np.float32)


def measured_in_two_parts(op):
    """The sample is the cases in the types of the sampled rows, whose programs are built anyway, or else one case."""

    def has_sampled_types(case):
        tensors = flat_items(case["config"]["inputs"] | case["config"].get("outputs", {}))
        types = {each["dtype"] for _, each in tensors if "dtype" in each}
        return any(types == set(row) - {None} for row in sampled_rows(op))

    measured = [case for case in measured_results() if case["config"]["op"] == op]
    first = max(shuffled(measured, op), key=has_sampled_types)
    return in_two_parts(measured, lambda case: case is first or has_sampled_types(case), op)


MEASURED_OPS = sorted({case["config"]["op"] for case in measured_results()})


@pytest.mark.parametrize(("op", "measured"), [part for op in MEASURED_OPS for part in measured_in_two_parts(op)])
def test_every_result_measured_on_acl_matches_over_http(client, validator, op, measured):
    for case in measured:
        call, _ = validator.accept(case["config"])
        response = client.post("/v1/run", json=case["config"])
        assert response.status_code == 200, response.text
        answered = [each["data"] for _, each in flat_items(response.json()["outputs"])]
        actual, expected = (
            {
                name: np.array(data, NUMPY_TYPES[each.dtype]).reshape(each.shape)
                for (name, each), data in zip(call.outputs.items(), lists, strict=True)
            }
            for lists in (answered, case["expected"])
        )
        assert (comparison := compare(call, actual, expected)).passed, (comparison, case["config"])


def test_an_unsupported_run_is_a_422_with_the_verdict(client):
    config = addition(right=(1, 2, 3))
    response = client.post("/v1/run", json=config)
    assert (response.status_code, response.json()) == (422, client.post("/v1/validate", json=config).json())


def test_a_run_carries_its_verdicts_warnings(client):
    config = {"op": "pad", "target": "acl-52.3", "inputs": {"src": tensor([5], "S64")}, "attrs": {"padding": [[1, 0]]}}
    warnings = client.post("/v1/validate", json=config).json()["warnings"]
    assert warnings and client.post("/v1/run", json=config).json()["warnings"] == warnings


@pytest.mark.parametrize(("dtype", "values"), [("U64", [2**64 - 1, 2**53 + 1]), ("S64", [-(2**63), 2**63 - 1])])
def test_64_bit_integers_stay_exact(client, dtype, values):
    assert output(client.post("/v1/run", json=copying(values, dtype))) == values


@pytest.mark.parametrize("dtype", ["F16", "F32", "BFLOAT16"])
def test_non_finite_floats_travel_as_strings_or_as_python_writes_them(client, dtype):
    body = json.dumps(copying(["NaN", "-Infinity", float("nan"), float("inf"), 1.5], dtype))
    assert output(client.post("/v1/run", content=body)) == ["NaN", "-Infinity", "NaN", "Infinity", 1.5]


@pytest.mark.parametrize("dtype", ["U8", "BOOL"])
def test_an_operator_takes_booleans_for_its_truth_values(client, dtype):
    inputs = {"condition": tensor([True, False], dtype), "src0": tensor([1, 2]), "src1": tensor([3, 4])}
    assert output(client.post("/v1/run", json={"op": "select", "inputs": inputs})) == [1, 4]
    assert load(run_file(client, {"op": "logical_not"}, src=np.array([True, False])).content)["dst"].tolist() == [0, 1]


def test_bad_data_names_its_tensor(client):
    assert problem(client.post("/v1/run", json=copying([256], "U8")))["field"] == "inputs.src[0].data"
    config = addition()
    del config["inputs"]["src1"]["data"]
    assert problem(client.post("/v1/run", json=config))["field"] == "inputs.src1.data"


def test_an_index_out_of_range_is_the_callers_error(client):
    config = {"op": "gather", "inputs": {"src": tensor([1, 2]), "indices": tensor([5], "S32")}, "attrs": {"axis": 0}}
    assert problem(client.post("/v1/run", json=config))["field"] == "inputs.indices.data"


def test_safetensors_supply_types_shapes_and_lists(client):
    config = {"op": "concatenate", "attrs": {"axis": 0}}
    response = run_file(client, config, **{"src.0": ONES, "src.1": 2 * ONES})
    np.testing.assert_array_equal(load(response.content)["dst"], np.concatenate([ONES, 2 * ONES]))
    response = run_file(client, {"op": "split", "attrs": {"axis": 1, "sizes": [1, 2]}}, src=ONES)
    assert {name: each.shape for name, each in load(response.content).items()} == {"dst.0": (2, 1), "dst.1": (2, 2)}


def test_a_safetensors_answer_describes_its_quantization(client):
    config = {"op": "reshape", "inputs": {"src": {"dtype": "QASYMM8", "scale": 0.5}}, "attrs": {"shape": [6]}}
    described = Outputs.from_safetensors(run_file(client, config, src=ONES.astype(np.uint8)).content).described["dst"]
    assert (described.dtype, described.shape, described.scale) == ("QASYMM8", (6,), 0.5)


def test_values_in_the_file_decide_a_shape(client):
    for block, shape in (([2, 2], (1, 2, 2, 1)), ([4, 1], (1, 4, 1, 1))):
        arrays = {"src": np.ones((4, 1, 1, 1), np.uint8), "block_shape": np.array(block, np.int32)}
        assert load(run_file(client, {"op": "batch_to_space"}, **arrays).content)["dst"].shape == shape


def test_a_tensor_that_the_config_leaves_out_stays_out(client):
    config = {"op": "fully_connected", "inputs": {"bias": None}}
    response = run_file(client, config, src=ONES, weights=ONES, bias=np.ones(2, np.float32))
    assert load(response.content)["dst"].tolist() == [[3, 3], [3, 3]]


@pytest.mark.parametrize(
    ("stated", "arrays", "field"),
    [
        ({"dtype": "F16"}, {"src": ONES}, "inputs.src.dtype"),
        ({"shape": [3, 2]}, {"src": ONES}, "inputs.src.shape"),
        ({"data": [0] * 6}, {"src": ONES}, "inputs.src.data"),
        ({}, {"src": ONES, "scr": ONES}, "inputs.scr"),
        ({}, {"src": ONES.astype(np.float64)}, "src.dtype"),
    ],
)
def test_a_file_that_disagrees_with_its_config_is_refused(client, stated, arrays, field):
    assert problem(run_file(client, {"op": "neg", "inputs": {"src": stated}}, **arrays))["field"] == field


def test_a_file_without_a_config_says_where_it_goes(client):
    assert problem(client.post("/v1/run", content=save({"src": ONES}), headers=SAFETENSORS))["field"] == "config"


def test_json_may_ask_for_a_safetensors_answer(client):
    response = client.post("/v1/run", json=addition(), headers={"accept": "application/x-safetensors"})
    assert load(response.content)["dst"].tolist() == [4, 6]


def test_a_body_of_unstated_length_is_read(client):
    body = save({"src": ONES}, {"config": '{"op": "neg"}'})
    response = client.post("/v1/run", content=iter([body[:50], body[50:]]), headers=SAFETENSORS)
    np.testing.assert_array_equal(load(response.content)["dst"], -ONES)


def test_concurrent_answers_hold_only_their_own_bytes(client):
    def negated(value):
        src = np.full(1 << (10 + value % 12), value, np.float32)
        return np.array_equal(load(run_file(client, {"op": "neg"}, src=src).content)["dst"], -src)

    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(negated, range(1, 37)))
