"""`opmatrix probe` on made-up libraries."""

import json
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import psutil
import pytest

from opmatrix.cli.main import main
from tests.probe.made_up import BLUR, adapter_command, arguments, causes, probed

LIMITS = """ok = alike and dtype in ("F32", "U8") and attrs["radius"] <= 77 and len(shape) <= 5
ok = ok and shape[-1:] <= [12345 if attrs["mode"] == "exact" else 300]"""
NEG = """
format: 1
data_types: {F32: }
operators:
  neg: {inputs: [x], outputs: {y: {shape: x.shape}}, types: [{x: F32, y: same}]}
"""
BOTH = BLUR + NEG.partition("operators:\n")[2]


def test_a_library_that_agrees_has_no_findings(tmp_path, capsys):
    status, report = probed(tmp_path, capsys)
    assert (status, report["findings"], report["agreement"]) == (0, [], 1) and report["cases"] > 400


def test_each_cause_is_one_finding_with_its_smallest_config(tmp_path, capsys):
    status, report = probed(tmp_path, capsys, LIMITS)
    assert status == 1
    assert causes(report) == [
        ("refused", "mode is exact; src.shape[-1] >= 12346"),
        ("refused", "mode is fast; src.shape[-1] >= 301"),
        ("refused", "src.rank >= 6"),
        ("refused", "types are F16"),
        ("unclaimed", "against the rule small-radius; radius >= 51"),
        ("unclaimed", "types are U8"),
    ]
    shapes = sorted(each["config"]["inputs"]["mask"]["shape"] for each in report["findings"])
    assert shapes == [[1], [1], [1], [1] * 6, [301], [12346]]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("ok &= math.prod(shape) <= 70000", ("refused", "src.size >= 70001")),
        ("ok &= not config['inputs']['mask'].get('constant')", ("refused", "mask.constant")),
        ("ok &= len(shape) > 0", ("refused", "src.rank <= 0")),
        ("ok = False", ("refused", "")),
        (
            "more['outcome'] = 'emulated' if ok and dtype == 'F16' else None",
            ("outcome", "emulated, not native; types are F16"),
        ),
    ],
)
def test_a_cause_is_named(tmp_path, capsys, body, cause):
    status, report = probed(tmp_path, capsys, body)
    assert (status, causes(report)) == (1, [cause])


@pytest.mark.parametrize(
    ("fault", "kind"), [("os._exit(3)", "crash"), ("time.sleep(99)", "hang"), ("print('oops'); continue", "junk")]
)
def test_a_fault_is_shrunk_and_the_run_goes_on(tmp_path, capsys, fault, kind):
    body = f"if len(shape) > 7: {fault}\nok &= attrs['radius'] < 40"
    status, report = probed(tmp_path, capsys, body, "--timeout", 0.5)
    found = [each for each in causes(report) if each[1] != "not when asked again"]
    assert (status, found) == (1, sorted([(kind, "src.rank >= 8"), ("refused", "radius >= 40")]))


def test_a_library_that_wants_multiples_still_shows_its_other_limits(tmp_path, capsys):
    body = "ok &= all(size % 8 == 0 and size <= 12000 for size in shape[-1:]) and attrs['radius'] <= 9"
    found = [cause for _, cause in causes(probed(tmp_path, capsys, body)[1])]
    assert found == ["radius >= 10", "src.shape[-1] % 8 != 0", "src.shape[-1] >= 12008"]


def test_a_dialect_is_probed_in_its_own_words_with_defaults_filled_in(tmp_path, capsys):
    matrix = "format: 1\ndialect: onnx\ntargets: {rt-1: {opsets: {ai.onnx: 13-16}}}\n"
    matrix += "operators: {LeakyRelu: {types: [{T: float32}]}, Reshape: {types: [{T: float32}]}}"
    body = "ok = dtype == 'float32' and (config['op'] == 'Reshape' or (attrs['alpha'], config['opset'])[1] != 14)"
    status, report = probed(tmp_path, capsys, body, "--sample", 20, matrix=matrix)
    assert (status, causes(report)) == (1, [("refused", "opset 14")])


def test_a_crash_that_no_config_causes_is_one_finding(tmp_path, capsys):
    body = "count = globals().get('count', 0) + 1\nif count == 200: sys.exit('leak')"
    status, report = probed(tmp_path, capsys, body)
    assert (status, causes(report), report["agreement"]) == (1, [("crash", "not when asked again")], 1)


def test_a_second_answer_is_a_finding_and_not_taken_for_the_next(tmp_path, capsys):
    body = "if len(shape) == 3: print(json.dumps({'supported': ok}) + '\\n', end='')"
    status, report = probed(tmp_path, capsys, body, "--sample", 60)
    assert (status, causes(report)) == (1, [("junk", "beside its answers")])


def test_an_adapter_that_always_fails_ends_the_run_with_one_finding(tmp_path, capsys):
    words = [*arguments(tmp_path, matrix=BOTH), "--adapter", f"{sys.executable} -Sc 'import nothing'"]
    assert main([*words, "--write-baseline", str(tmp_path / "known.json")]) == 1
    printed = capsys.readouterr().out
    assert "No module named 'nothing'" in printed and "1 finding; the run was cut short" in printed
    assert not (tmp_path / "known.json").exists()


@pytest.mark.parametrize(
    ("values", "reason"),
    [("[-each for each in src['data']]", None), ("[-abs(each) for each in src['data']]", "y"), ("[]", "has 0 values")],
)
def test_outputs_are_held_against_the_reference(tmp_path, capsys, values, reason):
    body = f"if 'data' in src: more['outputs'] = {{'y': {{'data': {values}}}}}"
    status, report = probed(tmp_path, capsys, body, "--sample", 10, matrix=NEG)
    assert (status, causes(report)) == ((1, [("values", "types are F32")]) if reason else (0, []))
    assert all(reason in each["reason"] for each in report["findings"])


def test_a_baseline_holds_for_other_seeds_but_not_for_a_lower_limit(tmp_path, capsys):
    known, junit = tmp_path / "known.json", tmp_path / "junit.xml"
    assert probed(tmp_path, capsys, LIMITS, "--write-baseline", known)[0] == 0
    assert probed(tmp_path, capsys, LIMITS, "--baseline", known, "--seed", 1)[0] == 0
    assert probed(tmp_path, capsys, LIMITS, "--baseline", known, "--seed", 2, "--sample", 50)[0] == 0
    status, report = probed(tmp_path, capsys, LIMITS.replace("300", "299"), "--baseline", known, "--junit", junit)
    new = [each["cause"] for each in report["findings"] if not each["known"]]
    assert (status, new) == (1, ["mode is fast; src.shape[-1] >= 300"])
    suite = ElementTree.parse(junit).getroot()
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["6", "1", "5"]


def test_exported_cases_are_judged_from_a_file_of_answers(tmp_path, capsys):
    cases, answers, matrix = tmp_path / "cases", tmp_path / "answers", arguments(tmp_path)[-2:]
    assert main(["probe", *matrix, "--export", str(cases)]) == 0
    board = adapter_command(tmp_path, "ok &= dtype == 'F32'")
    lines = subprocess.run(board, input=cases.read_bytes(), capture_output=True).stdout.splitlines()

    def judged(lines):
        answers.write_bytes(b"\r\n".join(lines))
        capsys.readouterr()
        assert main(["probe", *matrix, "--judge", str(cases), str(answers), "--json"]) == 1
        return json.loads(capsys.readouterr().out)

    assert causes(judged(lines)) == [("refused", "types are F16")]
    cut = judged(lines[:1])
    assert not cut["complete"] and "ends before the answer to case 2" in cut["findings"][0]["reason"]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_writes_what_was_found_and_leaves_no_process(tmp_path, jobs):
    mark, junit = tmp_path / "waiting", tmp_path / "junit.xml"
    body = f"ok &= dtype == 'F32'\nif attrs.get('radius') == 17: open({str(mark)!r}, 'w'); time.sleep(99)"
    words = [*arguments(tmp_path, body, BOTH), "--jobs", jobs, "--junit", str(junit), "--timeout", "90"]
    with subprocess.Popen([sys.executable, "-m", "opmatrix", *words], stdout=subprocess.PIPE, text=True) as process:
        while not mark.exists() and process.poll() is None:
            time.sleep(0.02)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        printed = process.communicate(timeout=30)[0]
    assert process.returncode == 130 and "types are F16" in printed and "cut short" in printed
    assert "types are F16" in junit.read_text()
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(children, 1)[1])


def test_an_operator_with_no_well_formed_config_is_not_passed(tmp_path, capsys):
    assert main(arguments(tmp_path, matrix=BLUR.replace("== mask.shape", "== mask.shape + src.shape + [1]"))) == 3
    assert "give the operator an `example`" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--op", "blurr"], "did you mean 'blur'"),
        (["--target", "v9"], "unknown target"),
        (["--timeout", "nan"], "above 0"),
        (["--learn"], "needs -o"),
        (["--adapter", "./absent"], "cannot start the adapter"),
        (["--adapter", "'open"], "No closing quotation"),
        (["--baseline", __file__], "is no baseline"),
        (["--junit", "/no/such/folder/j.xml"], "a folder that exists"),
    ],
)
def test_wrong_usage_is_named(tmp_path, capsys, options, words):
    assert main([*arguments(tmp_path), *options]) == 2
    assert words in capsys.readouterr().err
