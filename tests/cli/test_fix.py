import json
import os

import pytest

from opmatrix.cli.main import main
from opmatrix.runtime.errors import NoDeviceError
from tests.rewriting import twins


@pytest.fixture
def model(tmp_path):
    (path := tmp_path / "model.tflite").write_bytes(twins.deeplab())
    return path


def fix(*words):
    return main(["fix", *map(str, words)])


def test_it_writes_the_file_and_says_what_changed_even_without_a_device(model, capsys, monkeypatch):
    def no_device(_):
        raise NoDeviceError("no OpenCL device was found")

    monkeypatch.setattr("opmatrix.interface.engines.engine_for", no_device)
    assert fix(model, "--target", "ethos-u55", "-o", output := model.with_name("fixed.tflite")) == 0
    said = capsys.readouterr().out
    assert "1 RESIZE_BILINEAR: " in said and "not run and compared: no OpenCL device" in said
    assert main(["check", str(output), "--target", "ethos-u55"]) == 0
    assert sorted(os.listdir(model.parent)) == ["fixed.tflite", "model.tflite"]


def test_it_says_what_is_left_and_what_allow_would_do(model, capsys):
    assert fix(model, "--target", "litert-gpu") == 1
    said = capsys.readouterr().out
    assert "With --allow: 1 ARG_MAX" in said and "What is left" in said
    assert fix(model, "--target", "litert-gpu", "--allow", "--no-compare", "--json") == 0
    assert json.loads(capsys.readouterr().out)["changes"][0]["effect"] == "interface"


@pytest.mark.parametrize("spell", [None, os.link, os.symlink])
def test_it_never_replaces_its_input(model, capsys, spell):
    output = model.with_name("link.tflite") if spell else model.parent / ".." / model.parent.name / model.name
    if spell:
        spell(model, output)
    assert fix(model, "--target", "ethos-u55", "-o", output) == 2
    assert "never replaced" in capsys.readouterr().err and model.read_bytes() == twins.deeplab()


@pytest.mark.parametrize(("target", "said"), [("all", "one target"), ("onnxruntime", "reads .onnx files")])
def test_a_target_that_does_not_fit_is_an_error(model, capsys, target, said):
    assert fix(model, "--target", target) == 2
    assert said in capsys.readouterr().err


def test_check_names_the_command_only_where_it_would_help(model, capsys):
    main(["check", str(model), "--target", "ethos-u55"])
    assert "`opmatrix fix MODEL --target ethos-u55-" in capsys.readouterr().out
    model.write_bytes(twins.ultraface())
    main(["check", str(model), "--target", "ethos-u55"])
    assert "opmatrix fix" not in capsys.readouterr().out
