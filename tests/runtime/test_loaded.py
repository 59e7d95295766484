"""One load, many shapes: what is shared, what is kept, and what is built when."""

import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest

from opmatrix.compiler.any_shape import AnyShapeModel
from opmatrix.compiler.pipeline import ModelCompiler
from opmatrix.kernels import tiles
from opmatrix.kernels.plan import Traits
from opmatrix.runtime import loaded, weights
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.errors import NotReadyError
from opmatrix.runtime.programs import Programs
from opmatrix.validation.validator import builtin_validator
from tests.formats.onnx_files import node, onnx_file
from tests.runtime.other_devices import engine_with

RNG = np.random.default_rng(0)
W, SCALES = RNG.random((61, 200), np.float32), RNG.random(200, np.float32)
# The weights are transposed and scaled on the host, and padded to whole chunks on the device.
LAYER = onnx_file([node("MatMul", "x w", "h"), node("Mul", "h s")], {"x": ("n", 61)}, {"w": W, "s": SCALES})


def load(engine, content, **shapes):
    return engine.load_model(AnyShapeModel(ModelCompiler(content, builtin_validator()), shapes))


def is_right(model, rows):
    x = RNG.random((rows, 61), np.float32)
    return np.allclose(model.run({"x": x}, ["y"]).outputs["y"], x @ W * SCALES, rtol=1e-4)


def product(validator, rows):
    inputs = {"src": {"dtype": "F32", "shape": [rows, 64]}, "weights": {"dtype": "F32", "shape": [32, 64]}}
    call = validator.accept({"op": "fully_connected", "inputs": inputs})[0]
    return call, {name: np.ones(each.shape, np.float32) for name, each in call.inputs.items()}


def test_a_new_shape_uploads_packs_and_builds_nothing(engine, monkeypatch):
    model = load(engine, LAYER)
    engine.background.wait()
    before = model.weights.device_bytes, engine.stats().programs_cached
    monkeypatch.setattr(weights.Weights, "_made", None)
    assert all(is_right(model, rows) for rows in (1, 2, 17, 300))
    assert before == (model.weights.device_bytes, engine.stats().programs_cached) and before[0] < 1.2 * W.nbytes


def test_a_load_uploads_its_weights_once_and_while_it_builds(engine, monkeypatch):
    get, upload, uploaded, sizes = Programs.get, weights.Weights._upload, threading.Event(), []
    monkeypatch.setattr(Programs, "get", lambda *arguments: uploaded.wait(20) and get(*arguments))
    monkeypatch.setattr(weights.Weights, "_upload", lambda *x: (upload(*x), sizes.append(x[2].size), uploaded.set()))
    w, x = RNG.random((512, 40), np.float32), RNG.random((3, 512), np.float32)
    model = load(engine, onnx_file([node("MatMul", "x w")], {"x": ("n", 512)}, {"w": w}))
    assert sizes == [w.size] and np.allclose(model.run({"x": x}, ["y"]).outputs["y"], x @ w, rtol=1e-4)


def test_few_plans_are_kept_and_the_weights_outlive_them(engine, monkeypatch):
    monkeypatch.setattr(loaded, "_MOST_PLANS", 3)
    model = load(engine, LAYER, x=(5, 61))
    assert all(is_right(model, rows) for rows in range(6, 12))
    assert [rows for rows in range(5, 12) if model.has_plan({"x": (rows, 61)}, ["y"])] == [5, 10, 11]


def test_a_dropped_model_gives_all_its_memory_back():
    model = load(engine := Engine(), LAYER)
    assert is_right(model, 7) and engine.stats().device_bytes > W.nbytes
    del model
    assert engine.stats().device_bytes < 1024


def test_a_shape_that_comes_again_is_chained_and_reads_the_same_weights():
    engine = engine_with(Traits(is_gpu=False, has_ptx=False, compute_units=1, chains=True))
    nodes = [node("Add", "x w", "a"), node("Shape", "x", "s"), node("Gather", "s zero", "n"), node("Add", "a n")]
    content = onnx_file(nodes, {"x": (np.int64, ("n", 100))}, {"w": np.arange(100), "zero": np.array(0)})
    model = load(engine, content, x=(2, 100))
    for rows in (2, 5):
        x, counts = np.ones((rows, 100), np.int64), []
        for _ in range(3):
            assert np.array_equal(model.run({"x": x}, ["y"]).outputs["y"], x + np.arange(100) + rows)
            engine.background.wait()
            counts.append(model.plan({"x": x.shape}, ["y"]).resident.launch_count)
    assert counts == [2, 1, 1]


def test_what_shapes_vary_stays_a_parameter_so_that_further_shapes_build_nothing():
    engine = engine_with(Traits(is_gpu=False, has_ptx=False, compute_units=1, chains=True))
    nodes = [node("Add", "x w", "a"), node("Div", "a three")]
    model = load(engine, onnx_file(nodes, {"x": (np.int64, ("n", 96))}, {"w": np.arange(96), "three": np.array(3)}))
    programs = []
    for rows in (2, 3, 5, 7, 2):
        model.prepare({"x": (rows, 96)})
        x = RNG.integers(0, 1000, (rows, 96))
        assert np.array_equal(model.run({"x": x}, ["y"]).outputs["y"], (x + np.arange(96)) // 3)
        programs.append(model.plan({"x": x.shape}, ["y"]).resident.layout.launches[0].launch.program)
    assert programs[2] == programs[3] and all("params.writing" in each.fixed[1] for each in programs[3].members)
    assert not any("params.count" in each.fixed[1] for each in programs[3].members)


def test_a_product_makes_do_with_the_tile_that_is_built_until_its_own_is(validator, monkeypatch):
    (usual,) = tiles.FAMILIES["cpu"]
    tall = usual._replace(rows=64, warp_rows=64, cost=usual.cost._replace(per_group=1.5))
    monkeypatch.setitem(tiles.FAMILIES, "cpu", (usual, tall))
    engine, jobs = engine_with(Traits(is_gpu=False, has_ptx=False, compute_units=1)), []
    monkeypatch.setattr(engine.background, "submit", lambda key, job: jobs.append(job))
    engine.run(*product(validator, 8))
    before = engine.stats().programs_cached
    assert (engine.run(*product(validator, 640), None, False).outputs["dst"] == 64).all()
    assert engine.stats().programs_cached == before
    jobs.pop()()
    assert (engine.run(*product(validator, 640), None, False).outputs["dst"] == 64).all()
    assert engine.stats().programs_cached == before + 1 and not jobs
    assert engine._ready[product(validator, 640)[0]].is_fastest


def test_runs_go_on_while_a_call_builds_and_none_builds_unless_it_may(validator, monkeypatch):
    engine, obtain, runs = Engine(), Programs._obtain, []

    def obtain_after_a_run(programs, program):
        runs.append(engine.run(*negation(validator)).outputs["dst"][0])
        return obtain(programs, program)

    monkeypatch.setattr(Programs, "_obtain", obtain_after_a_run)
    with pytest.raises(NotReadyError):
        engine.run(*product(validator, 8), None, False)
    (building := threading.Thread(target=engine.run, args=product(validator, 8), daemon=True)).start()
    building.join(60)
    assert set(runs) == {1}


def negation(validator, op="neg"):
    return validator.accept({"op": op, "inputs": {"src": {"dtype": "F32", "shape": [1]}}})[0], {"src": -np.ones(1, "f")}


def test_where_builds_stall_runs_a_server_builds_in_other_processes_or_else_in_its_own(
    validator, monkeypatch, tmp_path
):
    engine, build, built_here = Engine(cache_dir=tmp_path), Programs._build, []
    monkeypatch.setattr(Programs, "_build", lambda programs, texts: built_here.append(1) or build(programs, texts))
    engine._builds_stall = True
    engine.keep_builders(1)
    assert engine.run(*negation(validator, "abs")).outputs["dst"] == 1
    assert engine.stats().programs_built == 2 and not built_here
    monkeypatch.setattr(sys, "executable", "false")
    for process in list(engine._programs.builders._processes):
        process.kill()
    assert engine.run(*negation(validator, "floor")).outputs["dst"] == -1
    assert engine.run(*negation(validator, "round")).outputs["dst"] == -1 and len(built_here) == 2


def test_a_build_in_the_background_neither_delays_the_exit_nor_outlives_it():
    script = """
from opmatrix.kernels.plan import Program
from opmatrix.runtime import builders, engine
builders._COMMAND = "-c", "import time; time.sleep(1000)"
opened = engine.Engine()
opened._build_later({Program.of("move.cl")})
print(*(each.pid for each in opened._programs.builders._processes))
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60, check=True)
    assert not psutil.pid_exists(int(ended.stdout)) and not ended.stderr
