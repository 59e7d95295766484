import sys

import psutil
import pytest

from opmatrix.probe.adapter import Adapter, AdapterError, Answer
from tests.probe.made_up import adapter_command


def config(radius=1, **tensor):
    src = {"dtype": "F32", "shape": [1]} | tensor
    return {"op": "blur", "inputs": {"src": src}, "outputs": {}, "attrs": {"radius": radius}}


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE or not psutil.Process(pid).wait(2)
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("fault", "body", "words"),
    [
        ("crash", "sys.exit('out of memory')", "exited with status 1; its last line on stderr is `out of memory`"),
        ("crash", "os.kill(os.getpid(), 9)", "was killed"),
        ("hang", "time.sleep(99)", "gave no answer in 1 s"),
        ("hang", "print('{', end=''); time.sleep(99)", "and no newline"),
        ("junk", "print('\\x1b[31mhello'); continue", "printed `\\x1b[31mhello`"),
        ("junk", "ok = 'yes'", "Expected `bool | null`, got `str`"),
        ("junk", "print('{}'); continue", "missing required field `supported`"),
        ("junk", "sys.stdout.buffer.write(b'\\xff\\xfe\\n'); continue", "not JSON"),
    ],
)
def test_a_fault_is_named_and_the_adapter_is_started_again(tmp_path, fault, body, words):
    with Adapter(adapter_command(tmp_path, f"if attrs['radius'] == 7: {body}"), timeout=1) as adapter:
        before, answer, after = (adapter.ask(config(radius)) for radius in (1, 7, 99))
    assert (before, answer.fault, after) == (Answer(True), fault, Answer(False))
    assert words in answer.reason


def test_much_on_stderr_and_a_long_config_block_neither_side(tmp_path):
    with Adapter(adapter_command(tmp_path, "sys.stderr.write('x' * 1_000_000)")) as adapter:
        assert [adapter.ask(config(data=[0.5] * 100_000)).supported for _ in range(2)] == [True, True]


def test_a_python_adapter_need_not_flush_and_another_is_told_to(tmp_path):
    script = adapter_command(tmp_path)[-1]
    with Adapter([sys.executable, "-S", script]) as adapter:
        assert adapter.ask(config()).supported
    with Adapter([sys.executable, "-SE", script], 0.3) as adapter, pytest.raises(AdapterError, match="flush"):
        adapter.ask(config())


def test_a_log_line_beside_an_answer_is_noted_and_the_answer_counts(tmp_path):
    with Adapter(adapter_command(tmp_path, "print('Loading...')")) as adapter:
        assert [adapter.ask(config(radius)).supported for radius in (1, 99)] == [True, False]
        assert "Loading..." in adapter.stray[1]


@pytest.mark.parametrize(
    ("command", "words"),
    [(["./no-such-adapter"], "cannot start the adapter"), ([sys.executable, "-Sc", "import nothing"], "nothing")],
)
def test_an_adapter_that_never_starts_is_an_error(command, words):
    with Adapter(command) as adapter, pytest.raises(AdapterError, match=words):
        adapter.ask(config())


def test_no_process_is_left_behind(tmp_path):
    body = "child = os.fork() or time.sleep(99); more['reason'] = f'{os.getpid()} {child}'"
    with Adapter(adapter_command(tmp_path, body)) as adapter:
        pids = adapter.ask(config()).reason.split()
    assert len(pids) == 2 and all(has_ended(int(pid)) for pid in pids)
