"""What `fix` makes of whole models, held against the real runtimes."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import opmatrix
from benchmarks.fix_values import fault_of, on_litert, on_onnxruntime
from opmatrix.formats.graph import FileModel
from opmatrix.formats.reading import read_model
from opmatrix.formats.tflite_writer import write_tflite
from opmatrix.rewriting.fixing import _written
from opmatrix.rewriting.opsets import _restated
from opmatrix.rewriting.result import Comparison
from opmatrix.validation.validator import builtin_validator
from tests.formats.onnx_files import floats, node
from tests.rewriting import twins
from tests.rewriting.twins import ints, onnx, tensor, tflite, weights

pytest.importorskip("ai_edge_litert")
SOFTWARE_GPU = Path("/usr/lib/chromium/vk_swiftshader_icd.json")


def fix(content, target, **options):
    return opmatrix.fix(content, target, **{"compare": False} | options)


def ops(content, place=0):
    return [each.op for each in read_model(content).graphs[place].nodes]


def wholly_fixed(content, target):
    fixed = fix(content, target)
    assert not fixed.before and fixed.supported and not fixed.offered
    assert fault_of(content, fixed.content, {}) == ""
    return fixed


def takes_all(adapter, variant, content):
    from opmatrix.probe.adapters.serving import Isolated

    ask = Isolated(pytest.importorskip(f"opmatrix.probe.adapters.{adapter}").ask_model)
    answer = ask(content, variant)
    ask.close()
    return answer.loads and len(answer.taken) == len(ops(content))


@pytest.mark.parametrize("model", [twins.ultraface, lambda: twins.shared("ultraface_rfb320_float.tflite")])
def test_ultraface_gets_wholly_onto_the_gpu(model):
    fixed = wholly_fixed(model(), "litert-gpu")
    assert {each.rewrite for each in fixed.changes} == {"shape-arithmetic", "dilation"}
    if not SOFTWARE_GPU.exists():
        pytest.skip("needs chromium's software device")
    # The loader reads its path only as a process starts.
    code = "from opmatrix.probe.adapters.litert import *; print(len(ask_model(sys.stdin.buffer.read(), 'gpu').taken))"
    environment = os.environ | {"LD_LIBRARY_PATH": str(SOFTWARE_GPU.parent), "VK_ICD_FILENAMES": str(SOFTWARE_GPU)}
    ran = subprocess.run([sys.executable, "-c", code], input=fixed.content, capture_output=True, env=environment)
    assert int(ran.stdout.split()[-1]) == len(ops(fixed.content))


def test_a_batch_that_was_open_stays_open():
    from ai_edge_litert.interpreter import Interpreter

    def run(content, x):
        interpreter = Interpreter(model_content=content)
        return interpreter.get_signature_runner()(x=x)["y"]

    x = floats(3, 7, 8, 3)
    expected, found = (run(each, x) for each in (twins.ultraface(), fix(twins.ultraface(), "litert-gpu").content))
    assert found.shape == (3, 112, 2) and np.allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("model", [twins.deeplab, lambda: twins.shared("deeplabv3_mnv2_dm05_uint8.tflite")])
def test_deeplab_gets_wholly_onto_an_ethos_u55_with_the_same_classes(model):
    fixed = wholly_fixed(model(), "ethos-u55")
    assert [each.effect for each in fixed.changes] == ["exact"]
    assert takes_all("vela", "ethos-u55", fixed.content)


def test_a_minimum_of_int16_runs_in_onnxruntime_and_both_files_are_compared():
    fixed = opmatrix.fix(twins.minimum(), "onnxruntime")
    a, b = np.int16([[-32768, 32767, 5, -1]] * 2), np.int16([32767, -32768, 4, 0])
    (found,) = on_onnxruntime(fixed.content, {"a": a, "b": b})
    assert found.dtype == np.int16 and np.array_equal(found, np.minimum(a, b))
    assert (fixed.comparison.ran, fixed.comparison.largest_difference) == (True, 0)


def test_a_target_in_our_own_dialect_gets_one_convolution_for_each_group():
    constants = {"w": floats(6, 2, 3, 3), "b": floats(6)}
    content = onnx([node("Conv", "x w b", group=2)], {"x": [1, 4, 6, 6]}, constants)
    assert ops(wholly_fixed(content, "acl-cpu-52.3").content).count("Conv") == 2
    steps = [("CONV_2D x w b -> y", {"padding": "SAME", "stride_h": 1, "stride_w": 1})]
    content = tflite(steps, x=tensor((1, 5, 5, 6)), w=weights(6, 3, 3, 2), b=weights(6), y=tensor((1, 5, 5, 6)))
    assert ops(wholly_fixed(content, "acl-52.3").content).count("CONV_2D") == 3


def test_a_model_that_is_taken_or_past_help_is_left_byte_for_byte():
    for content, target in ((twins.deeplab(), "litert"), (twins.ultraface(), "ethos-u55")):
        fixed = fix(content, target)
        assert (fixed.content, fixed.changes, fixed.comparison.ran) == (content, [], False)


def test_other_outputs_are_offered_and_applied_only_if_allowed():
    offered, allowed = (fix(twins.deeplab(), "litert-gpu", allow=each) for each in (False, True))
    assert not offered.changes and offered.offered == allowed.changes and allowed.supported
    assert allowed.changes[0].effect == "interface" and "With --allow" in str(offered)
    x = {"x": np.random.default_rng(0).integers(0, 256, (1, 3, 4, 21), np.uint8)}
    (expected,), (found,) = on_litert(twins.deeplab(), x), on_litert(allowed.content, x)
    assert found.dtype == np.int32 and np.array_equal(found, expected)


def test_a_narrower_float_needs_allow():
    content = onnx([node("Atan", "x")], {"x": (np.float64, [3])})
    assert [each.effect for each in fix(content, "onnxruntime").offered] == ["values"]
    assert fix(content, "onnxruntime", allow=True).supported


def test_a_step_of_difference_is_harmless_only_at_the_end():
    def model(*steps):
        sizes = {"x": (1, 4, 4, 2), "a": (1, 2, 2, 2), "y": (1, 2, 2, 2)}
        return tflite(steps, **{name: tensor(shape, "int8", 0.1) for name, shape in sizes.items()})

    window = {"padding": "VALID", "stride_h": 2, "stride_w": 2, "filter_height": 2, "filter_width": 2}
    wholly_fixed(model(("AVERAGE_POOL_2D x -> y", window)), "litert-xnnpack")
    inner = fix(model(("AVERAGE_POOL_2D x -> a", window), "MUL a a -> y"), "litert-xnnpack")
    assert not inner.changes and [each.effect for each in inner.offered] == ["values"]


def test_differences_that_grow_past_the_tolerance_are_only_offered(monkeypatch):
    monkeypatch.setattr("opmatrix.interface.engines.compare_files", lambda *_: Comparison(True, "", 1, 0.1, "y", False))
    content = tflite([("SOFTMAX x -> y", {"beta": 2.0})], x=tensor((1, 4)), y=tensor((1, 4)))
    fixed = opmatrix.fix(content, "litert-xnnpack")
    assert fixed.content == content and fixed.offered


def test_it_may_be_called_inside_an_event_loop():
    async def fixed():
        return fix(twins.minimum(), "onnxruntime")

    assert asyncio.run(fixed()).supported


def test_what_our_kernels_lack_is_not_compared():
    content = onnx([node("Det", "x")], {"x": (np.float64, [2, 2])})
    comparison = opmatrix.fix(content, "onnxruntime", allow=True).comparison
    assert not comparison.ran and "Det" in comparison.reason


def test_five_axes_between_reshapes_vanish():
    steps = ["RESHAPE x five -> a", "TRANSPOSE a perm -> b", "TANH b -> c", "RESHAPE c four -> y"]
    shapes = {"x": (1, 3, 4, 6), "a": (1, 3, 4, 2, 3), "b": (1, 3, 4, 3, 2), "c": (1, 3, 4, 3, 2), "y": (1, 3, 4, 6)}
    numbers = {"five": ints(shapes["a"]), "four": ints(shapes["y"]), "perm": ints([0, 1, 2, 4, 3])}
    wholly_fixed(tflite(steps, **numbers, **{name: tensor(each) for name, each in shapes.items()}), "litert-gpu")


def test_a_type_is_narrowed_between_casts_where_no_value_can_change():
    nodes = [node("Cast", "x", "a", to=7), node("Transpose", "a", "b"), node("Cast", "b", to=1)]
    wholly_fixed(onnx(nodes, {"x": (np.int32, [2, 3])}), "onnxruntime-webgpu")


def test_a_padding_that_the_target_would_merge_again_is_not_the_way():
    content = tflite(
        [("CONV_2D x w b -> y", {"padding": "SAME", "stride_h": 4, "stride_w": 4})],
        x=tensor((1, 16, 16, 2), "int8", 0.1),
        w=weights(2, 5, 5, 2, dtype="int8", scale=0.1),
        b=weights(2, dtype="int32", scale=0.01),
        y=tensor((1, 4, 4, 2), "int8", 1.0),
    )
    assert takes_all("vela", "ethos-u55", wholly_fixed(content, "ethos-u55").content)


def test_a_batch_is_not_resized_image_by_image_where_the_target_fails_on_joining_them():
    sides = {"x": tensor((3, 2, 3, 2), "int8", 0.1), "y": tensor((3, 4, 6, 2), "int8", 0.1)}
    content = tflite([("RESIZE_BILINEAR x size -> y", {"half_pixel_centers": True})], size=ints([4, 6]), **sides)
    assert takes_all("vela", "ethos-u55", wholly_fixed(content, "ethos-u55").content)


def test_the_operator_set_goes_down_and_up_where_each_node_keeps_its_meaning():
    content = onnx([node("Softmax", "x", "a"), node("ReduceMax", "a axes")], {"x": [2, 3]}, {"axes": [1]}, opset=24)
    assert read_model(wholly_fixed(content, "onnxruntime-1.20").content).opsets[""] == 21
    nodes = [node("Unsqueeze", "x", "a", axes=[0]), node("Softmax", "a", "b", axis=2), node("Sin", "b")]
    model = read_model(content := onnx(nodes, {"x": [2, 3]}, opset=11))
    assert fault_of(content, _written(model, _restated(model, builtin_validator(), 20, 10).model), {}) == ""
    flattening = read_model(onnx([node("Softmax", "x", axis=1)], {"x": [2, 3, 4]}, opset=11))
    assert _restated(flattening, builtin_validator(), 13, 10) is None


def test_given_shapes_are_built_in_and_their_arithmetic_is_folded():
    nodes = [node("Shape", "x", "s"), node("Cast", "s", "f", to=1), node("Mul", "f k", "m"), node("Floor", "m", "g")]
    nodes += [node("Cast", "g", "t", to=7), node("ConstantOfShape", "t", "z"), node("Concat", "x z", axis=0)]
    content = onnx(nodes, {"x": ["n"]}, {"k": np.float32(0.7)})
    for shapes in ({"x": [10]}, {"n": 10}):
        fixed = fix(content, "onnxruntime", shapes=shapes)
        assert ops(fixed.content) == ["Concat"] and read_model(fixed.content).graphs[0].tensors["x"].shape == (10,)
        assert on_onnxruntime(fixed.content, {"x": floats(10)})[0].shape == (17,)


def test_every_signature_is_fixed():
    sides = {"x": tensor((1, 4)), "y": tensor((1, 4))}
    graphs = [twins.tflite_graph([f"{op} x -> y"], name=op, **sides) for op in ("TANH", "LOG_SOFTMAX")]
    fixed = fix(write_tflite(FileModel("tflite", b"", graphs, {})), "litert-gpu")
    assert fixed.supported and ops(fixed.content) == ["TANH"] and "LOG" in ops(fixed.content, 1)
    assert [each.name for each in read_model(fixed.content).graphs] == ["TANH", "LOG_SOFTMAX"]


def test_mediapipe_s_operator_becomes_a_builtin_with_the_same_results():
    from ai_edge_litert.interpreter import OpResolverType

    from opmatrix.probe.adapters.litert import invoked

    content, feeds = twins.shared("selfie_segmentation_fp16.tflite"), {"input_1": floats(1, 256, 256, 3)}
    original = invoked(content, feeds, OpResolverType.BUILTIN)
    (found,) = on_litert(fix(content, "litert").content, feeds)
    assert np.allclose(found, original.get_tensor(original.get_output_details()[0]["index"]), atol=1e-4)


def test_the_search_does_not_grow_with_layers_that_repeat(monkeypatch):
    from opmatrix.rewriting import judge

    def asked(count):
        calls, verdicts = [], judge.node_verdicts
        nodes = [node("Min", f"t{at} b", f"t{at + 1}") for at in range(count)]
        content = onnx(nodes, {"t0": (np.int16, [4]), "b": (np.int16, [4])}, outputs=f"t{count}")
        with monkeypatch.context() as patch:
            patch.setattr(judge, "node_verdicts", lambda *each: calls.append(1) or verdicts(*each))
            assert fix(content, "onnxruntime")
        return len(calls)

    assert asked(40) == asked(4)
