"""validate, run, devices and serve. Those that take --url are tried both ways."""

import json
import socket
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from benchmarks.serving.servers import ROOT, free_port, opmatrix_server
from opmatrix.cli.main import main
from tests.api.samples import addition, masking_model, offset_model
from tests.formats.onnx_files import node, onnx_file


@pytest.fixture(scope="module")
def url():
    with opmatrix_server(env={"OPMATRIX_API_KEY": "secret"}) as server:
        yield server.url


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "add.json").write_text(json.dumps(addition()), "utf-8-sig")
    (tmp_path / "bad.json").write_text(json.dumps(addition(right=(1, 2, 3))))
    (tmp_path / "model.onnx").write_bytes(offset_model())
    np.save("x.npy", np.ones((1, 4), ">f4"))
    return tmp_path


@pytest.fixture(params=["local", "remote"])
def opmatrix(request, capsys):
    remote = ["--url", request.getfixturevalue("url"), "--api-key", "secret"] if request.param == "remote" else []
    return lambda line: (main([*line.split(), *remote]), "".join(capsys.readouterr()))


def test_validate_answers_in_its_status(opmatrix, folder):
    (folder / "neg.json").write_text('{"op": "neg", "inputs": {"src": {"dtype": "F32", "shape": [1]}}}')
    (folder / "typo.json").write_text('{"op": "addd"}')
    assert opmatrix("validate add.json") == (0, "add is supported on default.\n  dst: F32 [2]\n")
    status, printed = opmatrix("validate bad.json --json")
    assert (status, json.loads(printed)["supported"]) == (1, False)
    status, printed = opmatrix("validate typo.json")
    assert status == 2 and "did you mean 'add'" in printed
    assert (opmatrix("validate neg.json --target acl-19.05")[0], opmatrix("validate absent.json")[0]) == (3, 2)


def test_validate_reads_standard_input_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "opmatrix", "validate", "-"]
    done = subprocess.run(command, input=json.dumps(addition()), text=True, capture_output=True, cwd=ROOT, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "msgspec" in imported and not imported & {"numpy", "fastapi", "httpx", "pydantic", "pyopencl", "rich"}


def test_run_takes_a_config_as_json_or_safetensors(opmatrix):
    assert json.loads(opmatrix("run add.json --json")[1])["outputs"]["dst"]["data"] == [4, 6]
    save_file({"src": np.ones(2, np.float32)}, "neg.safetensors", {"config": '{"op": "neg"}'})
    assert opmatrix("run neg.safetensors -o out.safetensors") == (0, "dst: F32 [2]\n")
    assert load_file("out.safetensors")["dst"].tolist() == [-1, -1]
    status, printed = opmatrix("run bad.json")
    assert status == 1 and "is not supported" in printed


@pytest.mark.parametrize("given", ["x.npy", "--input x=x.npy", "x.safetensors", "x.npz", "unnamed.npz"])
def test_run_takes_a_models_inputs_from_files(opmatrix, given):
    save_file({"x": np.ones((1, 4), np.float32)}, "x.safetensors")
    np.savez("x.npz", x=np.ones((1, 4), np.float32))
    np.savez_compressed("unnamed.npz", np.ones((1, 4), np.float32))
    assert opmatrix(f"run model.onnx {given} --tensor shifted -o out.npy")[0] == 0
    assert np.load("out.npy").tolist() == [[2, 2, 2, 2]]


def test_run_reads_and_writes_booleans(opmatrix, folder):
    (folder / "masking.onnx").write_bytes(masking_model())
    np.savez("in.npz", x=np.ones(3, np.float32), mask=np.array([True, False, True]))
    assert opmatrix("run masking.onnx in.npz -o out.npz")[0] == 0
    with np.load("out.npz") as written:
        assert written["y"].tolist() == [1, -1, 1]
        assert (written["hidden"].dtype, written["hidden"].tolist()) == (bool, [False, True, False])


def test_run_says_what_is_wrong_with_a_model_or_its_inputs(opmatrix, folder):
    np.save("double.npy", np.ones((1, 4)))
    np.savez("objects.npz", x=np.array([None]))
    (folder / "cut.npz").write_bytes((folder / "objects.npz").read_bytes()[:50])
    (folder / "det.onnx").write_bytes(onnx_file([node("Det", "x")], {"x": [2, 2]}))
    for line, status, said in (
        ("run model.onnx", 2, "inputs.x: missing"),
        ("run model.onnx double.npy", 2, "float64"),
        ("run model.onnx add.json", 2, "add.json"),
        ("run model.onnx objects.npz", 2, "objects.npz"),
        ("run model.onnx cut.npz", 2, "cut.npz"),
        ("run det.onnx x.npy", 1, "cannot run"),
    ):
        answer = opmatrix(line)
        assert answer[0] == status and said in answer[1]


def test_a_missing_key_or_server_is_explained(url, capsys):
    assert main(["run", "add.json", "--url", url]) == 2
    assert main(["validate", "add.json", "--url", f"127.0.0.1:{free_port()}"]) == 2
    errors = capsys.readouterr().err
    assert "API key" in errors and "no answer from" in errors


def test_devices_says_which_is_chosen(engine, capsys):
    assert main(["devices", "--json"]) == 0
    assert [each["id"] for each in json.loads(capsys.readouterr().out)["devices"] if each["chosen"]] == [engine.info.id]
    assert main(["devices", "--device", "no such card"]) == 1


def test_serve_refuses_before_it_starts(capsys, monkeypatch):
    monkeypatch.setenv("OPMATRIX_API_KEY", " ")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flags, said in (
            ("--host 0.0.0.0", "--no-auth"),
            ("--max-queue 0", "--max-queue"),
            ("--report add.json", "not a report"),
            (f"--port {taken.getsockname()[1]}", "already in use"),
        ):
            assert main(["serve", *flags.split()]) == 2
            assert said in capsys.readouterr().err
