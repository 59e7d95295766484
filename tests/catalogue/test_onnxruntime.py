"""The onnxruntime targets: what users ran into, and a sample of the installed release."""

from pathlib import Path
from random import Random

import onnxruntime
import pytest

import opmatrix
from benchmarks.onnxruntime_agreement.__main__ import agrees_on_model
from benchmarks.onnxruntime_agreement.kernel_table import TARGET, doc_faults
from opmatrix.cli.main import main

RELEASES = [f"onnxruntime-1.{minor}" for minor in (20, 24, 27, 28, 32)]
MODELS = sorted((Path(__file__).parents[3] / "shared" / "models").glob("*.onnx"))
measured = pytest.mark.skipif(TARGET not in RELEASES, reason=f"onnxruntime {onnxruntime.__version__} is not measured")


def verdict(op, opset, target="onnxruntime-1.32", **inputs):
    return opmatrix.validate({"op": op, "opset": opset, "inputs": inputs}, target=target)


def tensor(dtype, *shape):
    return {"dtype": dtype, "shape": list(shape or [2])}


def test_relu_of_int64_is_valid_onnx_but_refused():
    refused = verdict("Relu", 14, X=tensor("int64"))
    assert (refused.outcome, refused.failures[0].rule) == ("refused", "types")
    assert verdict("Relu", 14, X=tensor("int32")).outcome == "native"


@pytest.mark.parametrize("dtype", ["int16", "uint16"])
def test_min_of_16_bit_integers_is_refused(dtype):
    assert verdict("Min", 13, data_0=[tensor(dtype)] * 2).outcome == "refused"


def test_batch_normalization_needs_a_later_operator_set_than_6():
    inputs = {"X": tensor("float32", 1, 2, 3, 3)} | dict.fromkeys(["scale", "B", "mean", "var"], tensor("float32"))
    refused = verdict("BatchNormalization", 6, **inputs)
    assert (refused.outcome, refused.suggestions[0].change) == ("refused", "Use operator set 7.")
    assert verdict("BatchNormalization", 7, **inputs).supported


def test_cast_like_is_emulated():
    assert verdict("CastLike", 15, input=tensor("float32"), target_type=tensor("int32")).outcome == "emulated"


def test_the_name_alone_is_the_newest_release():
    assert verdict("Relu", 14, "onnxruntime", X=tensor("float16")).target == RELEASES[-1]


def test_every_release_has_its_evidence(matrix):
    for name in RELEASES:
        evidence = matrix.library(name)[0].targets[name].evidence
        assert (evidence.version.startswith(name.partition("-")[2]), evidence.agreement >= 0.99) == (True, True)


@measured
def test_a_sample_agrees_with_the_installed_release(matrix, capsys):
    ops = Random(0).sample(sorted(matrix.library(TARGET)[0].operators), 12)
    assert main(["probe", "--adapter", "onnxruntime", "--sample", "10", "--op", *ops]) == 0, capsys.readouterr().out


@pytest.mark.skipif(RELEASES[-1] != TARGET, reason="only the newest release has all its doc faults")
@pytest.mark.parametrize("op", ["CastLike", "LSTM", "Relu", "Transpose"])
def test_the_doc_faults_are_those_of_the_kernel_table(matrix, op):
    library = matrix.library(TARGET)[0]
    stated = [each.doc_faults[TARGET] for each in library.versions(op, TARGET) if TARGET in each.doc_faults]
    kinds = {kind for kind in ("documented_only", "missing_from_table") if any(getattr(x, kind) for x in stated)}
    assert kinds == doc_faults(library, op).keys()


@measured
@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.name)
def test_public_models_need_no_shape(path):
    assert opmatrix.check(path, TARGET).supported
    assert agrees_on_model(path, "CPU", TARGET, None)
