import linecache
import mmap
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

from opmatrix.compiler.steps import Graph, Step
from opmatrix.runtime import memory, transfers, weights
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.errors import DeviceMemoryError, NoDeviceError
from opmatrix.runtime.programs import Programs
from opmatrix.validation.errors import ConfigError
from tests.runtime.other_devices import engine_with


@pytest.fixture
def call_of(validator):
    def call(op, attrs=None, **shapes):
        inputs = {name: {"dtype": "F32", "shape": list(shape)} for name, shape in shapes.items()}
        return validator.accept({"op": op, "inputs": inputs, "attrs": attrs})[0]

    return call


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def test_programs_come_from_disk_and_a_damaged_entry_is_built_again(tmp_path, call_of):
    def builds():
        engine = Engine(cache_dir=tmp_path)
        assert engine.run(call_of("abs", src=[3]), {"src": -ramp(3)}).outputs["dst"].tolist() == [0, 1, 2]
        return engine.stats().programs_built

    assert (builds(), builds()) == (2, 0)
    for entry in (tmp_path / "programs").iterdir():
        entry.write_bytes(entry.read_bytes()[:-100])
    assert (builds(), builds()) == (2, 0)


def test_a_cache_that_cannot_be_written_is_harmless(tmp_path, call_of):
    (tmp_path / "file").write_text("")
    engine = Engine(cache_dir=tmp_path / "file")
    assert engine.run(call_of("neg", src=[2]), {"src": ramp(2)}).outputs["dst"].tolist() == [0, -1]


def test_with_no_driver_the_error_says_what_to_install(tmp_path):
    environment = {**os.environ, "OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": ""}
    opening = [sys.executable, "-c", "from opmatrix.runtime.engine import Engine; Engine()"]
    stderr = subprocess.run(opening, env=environment, capture_output=True, text=True).stderr
    assert "NoDeviceError" in stderr and "pocl-opencl-icd" in stderr


def test_a_device_that_is_not_there_lists_those_that_are(engine):
    with pytest.raises(NoDeviceError) as caught:
        Engine("abacus")
    assert engine.info.name in str(caught.value)


def test_threads_share_one_plan_and_memory_stays_flat(engine, call_of):
    call = call_of("add", src0=[1000], src1=[1])

    def is_right(offset):
        inputs = {"src0": ramp(1000), "src1": np.array([offset], np.float32)}
        return np.array_equal(engine.run(call, inputs).outputs["dst"], ramp(1000) + offset)

    assert is_right(0)
    before = engine.stats()
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(is_right, range(200)))
    assert engine.stats() == before


def test_an_array_of_another_size_never_reaches_a_buffer(engine, call_of):
    with pytest.raises(ConfigError, match=r"inputs\.src: expected 4 values"):
        engine.run(call_of("neg", src=[4]), {"src": ramp(3)})


def test_work_that_cannot_be_indexed_is_refused_before_any_allocation(engine, call_of):
    with pytest.raises(DeviceMemoryError, match="intermediate"):
        engine.run(call_of("conv2d", src=[1, 1, 1, 1], weights=[1600000000, 1, 1, 1]), {})


def test_staged_copies_carry_arrays_larger_than_the_staging_memory(call_of, monkeypatch):
    monkeypatch.setattr(transfers, "_STAGING_BYTES", 4096)
    monkeypatch.setattr(transfers, "_PIECE_BYTES", 1024)
    monkeypatch.setattr(transfers, "_MOST_INLINE_BYTES", 2048)
    monkeypatch.setattr(transfers, "_SHARED_PIECE_BYTES", 2048)
    monkeypatch.setattr(weights, "_PIECE_BYTES", 5000)
    engine = Engine()
    engine.connection.transfers = transfers.StagedTransfers(engine.connection.queue)
    for size in (1, 257, 1024, 5001):
        outcome = engine.run(call_of("add", src0=[size], src1=[size]), {"src0": ramp(size), "src1": 2 * ramp(size)})
        assert np.array_equal(outcome.outputs["dst"], 3 * ramp(size))
    turned = ramp(3, 2000).T
    loaded = engine.load(Graph.of_call(call_of("add", src0=[2000, 3], src1=[2000, 3]), {"src1": turned}))
    assert np.array_equal(loaded.run({"src0": ramp(2000, 3)}).outputs["dst"], ramp(2000, 3) + turned)


def test_pinned_memory_is_copied_from_and_to_without_staging(call_of, monkeypatch):
    engine, shared, call = Engine(), mmap.mmap(-1, 4096), call_of("neg", src=[100])
    engine.connection.transfers = transfers.StagedTransfers(engine.connection.queue)
    src, dst = (np.ndarray(100, np.float32, shared, offset) for offset in (12, 2052))
    with engine.connection.pinning(shared), monkeypatch.context() as patch:
        patch.delattr(transfers.StagedTransfers, "_claim")
        src[:] = ramp(100)
        engine.run(call, {"src": src}, {"dst": dst})
    assert np.array_equal(dst, -ramp(100))
    src[:] = 7
    engine.run(call, {"src": src}, {"dst": dst})
    assert (dst == -7).all()


def test_only_so_many_calls_keep_their_buffers(call_of):
    engine, allocated = Engine(max_plans=4), []
    for rows in [*(each for each in range(1, 721) if 720 % each == 0), 1]:
        assert engine.run(call_of("neg", src=[rows, 720 // rows]), {"src": ramp(720)}).outputs["dst"][-1, -1] == -719
        allocated.append(engine.stats().device_bytes)
    assert allocated[0] < allocated[10] == allocated[-1]


def test_a_sequence_reuses_buffers_and_still_gives_any_value(engine, call_of):
    engine = engine_with(engine.traits._replace(chains=False))
    size, double = 4096, call_of("add", src0=[4096], src1=[4096])
    steps = [Step(double, {"src0": f"x{at}", "src1": f"x{at}", "dst": f"x{at + 1}"}) for at in range(10)]
    aside = Step(call_of("neg", src=[size]), {"src": "x3", "dst": "aside"})
    described = double.outputs["dst"]
    loaded = engine.load(Graph((*steps, aside), {}, {"x0": described}, {"x10": described}))
    assert loaded.device_bytes == 3 * size * 4 and loaded.resident.launch_count == 10
    for wanted, factors in ((["x10", "x2", "x5"], [1024, 4, 32]), (["aside"], [-8])):
        outputs = loaded.run({"x0": ramp(size)}, wanted).outputs
        assert [outputs[name][1] for name in wanted] == factors
    loaded.release()


def test_constant_weights_are_packed_once(engine, call_of):
    call = call_of("fully_connected", src=[2, 4], weights=[3, 4])
    turned = call_of("permute", {"perm": [1, 0]}, src=[4, 3])
    steps = Step(turned, {"src": "w", "dst": "wt"}), Step(call, {"src": "x", "weights": "wt", "dst": "y"})
    loaded = engine.load(Graph(steps, {"w": ramp(4, 3)}, {"x": call.inputs["src"]}, {"y": call.outputs["dst"]}))
    assert loaded.resident.launch_count == 1
    for factor in (1, 2):
        assert np.array_equal(loaded.run({"x": factor * ramp(2, 4)}).outputs["y"], factor * ramp(2, 4) @ ramp(4, 3))
    loaded.release()


def test_new_shapes_leave_no_generated_code_behind(engine, call_of):
    """pyopencl searched all that it had left for each new kernel object, so every run took longer than the last."""
    kept = []
    for size in range(3001, 3051):
        engine.run(call_of("neg", src=[size]), {"src": ramp(size)})
        kept.append(len(linecache.cache))
    assert kept[0] == kept[-1]


def eventually(holds, meanwhile):
    deadline = time.monotonic() + 30
    while not holds() and time.monotonic() < deadline:
        meanwhile()
        time.sleep(0.005)
    return holds()


@pytest.mark.parametrize("is_idle", [True, False])
def test_a_large_runs_memory_is_given_back_even_if_small_runs_go_on(call_of, monkeypatch, is_idle):
    monkeypatch.setattr(memory, "_SWEEP_SECONDS", 0.02)
    engine, large, small = Engine(), 8 << 20, 1 << 20
    with engine.connection:
        engine.run(call_of("neg", src=[large]), {"src": np.zeros(large, np.float32)})
        assert engine.stats().device_bytes > 8 * large
    call, inputs = call_of("neg", src=[small]), {"src": np.zeros(small, np.float32)}
    assert eventually(lambda: engine.stats().device_bytes < 9 * small, lambda: is_idle or engine.run(call, inputs))


def test_large_runs_that_keep_coming_keep_their_buffers(call_of, monkeypatch):
    due = []
    monkeypatch.setattr(memory.threading.Timer, "start", lambda timer: due.append(timer.function))
    engine, size = Engine(), 2 << 20
    for _ in range(3):
        engine.run(call_of("neg", src=[size]), {"src": np.zeros(size, np.float32)})
        due.pop()()
        assert engine.stats().device_bytes > 8 * size
    due.pop()()
    assert engine.stats().device_bytes < size and not due


def test_a_model_takes_what_it_announces_and_gives_it_back_at_once(call_of):
    engine, size, announced = Engine(), 1_100_000, []
    graph = Graph.of_call(call_of("add", src0=[size], src1=[size]), {"src1": ramp(size)})
    loaded = engine.load(graph, lambda needed: announced.append((needed, engine.stats().device_bytes < 1024)))
    assert announced == [(12 * size, True)]
    assert engine.stats().device_bytes == pytest.approx(loaded.device_bytes, rel=0.001)
    loaded.release()
    assert engine.stats().device_bytes < 1024


def test_runs_go_on_while_another_thread_builds_a_model(call_of, monkeypatch):
    engine, obtain, runs = Engine(), Programs._obtain, []

    def obtain_after_a_run(programs, program):
        runs.append(engine.run(call_of("neg", src=[2]), {"src": ramp(2)}).outputs["dst"].tolist())
        return obtain(programs, program)

    monkeypatch.setattr(Programs, "_obtain", obtain_after_a_run)
    loading = threading.Thread(target=engine.load, args=[Graph.of_call(call_of("abs", src=[2]), {})], daemon=True)
    loading.start()
    loading.join(60)
    assert runs == [[0, -1]]


def test_memory_is_neither_pinned_nor_unpinned_while_another_thread_has_the_device(engine):
    pinning = engine.connection.pinning(mmap.mmap(-1, 1 << 16))
    with ThreadPoolExecutor(1) as other:
        for step in (pinning.__enter__, lambda: pinning.__exit__(None, None, None)):
            with engine.connection:
                waiting = other.submit(step)
                assert not wait([waiting], 0.1).done
            waiting.result()
