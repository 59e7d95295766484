import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from opmatrix.cli.main import main
from opmatrix.generate.doxygen import sources
from tests.generate.doxygen.sources import header, parameter

ROOT = Path(__file__).parents[2]
RIGHT = header("CLFloor", parameter("input", "F32/F16."))
WRONG = header("CLFloor", parameter("input", "F32/U8."))
UNBOUND = header("CLOther", parameter("input", "U8"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


def doxygen(*words, target="acl-52.3"):
    return main(["doxygen", *words, "--target", target])


def test_check_prints_drift_and_changes_nothing(capsys):
    Path("a.h").write_text(WRONG)
    assert doxygen("a.h", "--check") == 1
    assert (
        "a.h:6: CLFloor input (floor): promised but refused: U8; supported but missing: F16\n"
        in capsys.readouterr().out
    )
    assert Path("a.h").read_text() == WRONG


def test_a_folder_gives_its_headers_and_kernels_once_each(capsys):
    Path("src/.git").mkdir(parents=True)
    for name in ("src/a.h", "src/b.cl", "src/notes.txt", "src/.git/c.h"):
        Path(name).write_text(WRONG)
    assert doxygen("src", "src/a.h", "--json") == 1
    assert [each["file"] for each in json.loads(capsys.readouterr().out)["findings"]] == ["src/a.h", "src/b.cl"]


def test_unchecked_phrases_are_listed_and_fail_only_a_strict_run(capsys):
    Path("a.h").write_text(RIGHT + UNBOUND)
    assert doxygen("a.h") == 0
    assert "a.h:15: unbound: CLOther input: no binding names CLOther" in capsys.readouterr().out
    assert doxygen("a.h", "--strict", "--json") == 1
    result = json.loads(capsys.readouterr().out)
    assert {name: count for name, count in result["counts"].items() if count} == {
        "found": 2,
        "checked": 1,
        "unbound": 1,
    }
    assert [each["owner"] for each in result["unchecked"]] == ["CLOther"]


def test_a_target_without_data_is_no_verdict():
    Path("a.h").write_text(WRONG)
    assert doxygen("a.h", "--write", target="acl-19.05") == 3
    assert Path("a.h").read_text() == WRONG


def test_write_keeps_every_other_byte_the_mode_and_links():
    def saved(text):
        return b"\xef\xbb\xbf// \xa9 in Latin-1\r\n" + text.replace("\n", "\r\n").encode().rstrip()

    real, link, clean = Path("real.txt"), Path("a.h"), Path("b.h")
    real.write_bytes(saved(WRONG))
    real.chmod(0o750)
    link.symlink_to(real)
    clean.write_text(RIGHT)
    untouched = clean.stat()
    assert doxygen(".", "--write") == 0
    assert real.read_bytes() == saved(RIGHT)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o750
    assert (clean.stat().st_ino, clean.stat().st_mtime_ns) == (untouched.st_ino, untouched.st_mtime_ns)
    assert doxygen(".", "--check") == 0


def test_a_failed_write_leaves_the_file_whole(monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    Path("a.h").write_text(WRONG)
    monkeypatch.setattr(sources.os, "fsync", full)
    assert doxygen("a.h", "--write") == 2
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.h", WRONG)]


def test_diff_alone_previews_a_patch(capsys):
    Path("a.h").write_text(WRONG)
    assert doxygen("a.h", "--diff") == 1
    lines = capsys.readouterr().out.splitlines()
    assert lines[:3] == ["--- a.h", "+++ a.h", "@@ -3,7 +3,7 @@"]
    assert [line[0] + line[-8:] for line in lines[3:] if line[0] != " "] == ["- F32/U8.", "+F32/F16."]
    assert Path("a.h").read_text() == WRONG


def test_annotations_appear_on_github_and_a_file_name_stays_text(capsys, monkeypatch):
    Path("::a,b\n::c.h").write_text(WRONG)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert doxygen(".") == 1
    commands = [line for line in capsys.readouterr().out.splitlines() if line.startswith("::")]
    assert len(commands) == 1 and commands[0].startswith("::error file=%3A%3Aa%2Cb%0A%3A%3Ac.h,line=6,")


@pytest.mark.parametrize(
    ("words", "target", "problem"),
    [
        (["a.h", "missing.h"], "acl-52.3", "missing.h"),
        (["a.h", "wide.h"], "acl-52.3", "UTF-16"),
        (["a.h", "huge.h"], "acl-52.3", "over the limit"),
        (["a.h"], "acl-52", "did you mean 'acl-52.3'"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(words, target, problem, capsys):
    Path("a.h").write_text(WRONG)
    Path("wide.h").write_text(WRONG, encoding="utf-16")
    with Path("huge.h").open("wb") as file:
        file.truncate(sources.MAX_BYTES + 1)
    assert doxygen(*words, "--write", target=target) == 2
    assert problem in capsys.readouterr().err
    assert Path("a.h").read_text() == WRONG


def doxygen_hooks():
    return [hook for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()) if "doxygen" in hook["id"]]


def test_the_pre_commit_hooks_check_and_then_correct():
    Path("a.cl").write_text(WRONG)
    statuses = []
    for hook in doxygen_hooks():
        assert all(re.search(hook["files"], f"a{suffix}") for suffix in sources.SUFFIXES)
        statuses.append(main([*shlex.split(hook["entry"])[1:], "--target=acl-52.3", "a.cl"]))
    assert (statuses, Path("a.cl").read_text()) == ([1, 0], RIGHT)


def test_our_own_kernels_comments_are_all_bound_and_right(capsys):
    status = doxygen(str(ROOT / "app" / "kernels"), "--check", "--strict", "--json", target="default")
    result = json.loads(capsys.readouterr().out)
    assert (result["findings"], result["unchecked"], status) == ([], [], 0)
    assert result["counts"]["checked"] > 0


@pytest.mark.parametrize("text", [None, "int main();", UNBOUND])
def test_checking_nothing_is_no_pass_unless_asked_for(text, capsys):
    if text:
        Path("a.h").write_text(text)
    assert doxygen(".", "--check") == 3
    assert "nothing was checked" in capsys.readouterr().err
    assert doxygen(".", "--check", "--allow-empty") == 0


def test_the_pre_commit_hooks_pass_a_commit_without_phrases():
    Path("a.cpp").write_text("int main();")
    for hook in doxygen_hooks():
        assert main([*shlex.split(hook["entry"])[1:], "a.cpp"]) == 0


@pytest.mark.parametrize("name", ["a.HPP", "a.cpp", "a.cu", "a.c", "a.Cuh", "a.inl"])
def test_a_folder_gives_every_kind_of_source_in_any_letter_case(name):
    Path(name).write_text(WRONG)
    assert doxygen(".") == 1


def test_a_method_that_is_defined_outside_its_class_is_bound_by_that_class(capsys):
    Path("a.cpp").write_text(
        "/** @param input Data types supported: F32 */\nStatus acl::CLFloor::validate(I *input) {}"
    )
    assert doxygen(".") == 1
    assert "CLFloor input (floor): supported but missing: F16" in capsys.readouterr().out


@pytest.mark.parametrize("tool", [["patch", "-p0", "--batch"], ["git", "apply", "-p0"]], ids=lambda tool: tool[0])
def test_the_patch_applies_whatever_the_files_are_called(tool, capsysbinary):
    if not shutil.which(tool[0]):
        pytest.skip(f"needs {tool[0]}")
    Path("my src").mkdir()
    files = [Path(name) for name in ("my src/a b.h", ' a"b\\c\t\n.h', "é.h", "linked.txt")]
    for file in files:
        file.write_text(WRONG)
    Path("link.h").symlink_to("linked.txt")
    assert doxygen(str(Path.cwd()), "--diff") == 1
    subprocess.run(tool, input=capsysbinary.readouterr().out, check=True)
    assert [file.read_text() for file in files] == [RIGHT] * len(files)


def test_a_baseline_lets_strict_pass_until_something_new_is_wrong(capsys, monkeypatch):
    Path("src").mkdir()
    Path("src/a.h").write_text(WRONG + UNBOUND)
    assert doxygen("src", "--strict", "--write-baseline", "known.json") == 0
    Path("src/a.h").write_text("// Every line moves.\n" + WRONG + UNBOUND)
    monkeypatch.chdir("src")
    strictly = [".", "--strict", "--baseline", "../known.json"]
    assert doxygen(*strictly, "--write") == 0 and WRONG in Path("a.h").read_text()
    assert capsys.readouterr().out.endswith("2 in the baseline.\n")
    for text in (WRONG + WRONG, WRONG.replace("U8", "S8"), WRONG + UNBOUND.replace("Other", "New")):
        Path("a.h").write_text(text)
        assert doxygen(*strictly) == 1
    capsys.readouterr()
    Path("a.h").write_text(RIGHT + UNBOUND)
    assert doxygen(*strictly) == 0 and "1 no longer found" in capsys.readouterr().err


def test_writing_a_baseline_keeps_other_files_and_targets():
    for name in ("a.h", "b.h"):
        Path(name).write_text(WRONG)
        assert doxygen(name, "--write-baseline", "known.json") == 0
    assert doxygen(".", "--baseline", "known.json", target="default") == 1
    assert doxygen(".", "--write-baseline", "known.json", target="default") == 0
    assert doxygen(".", "--baseline", "known.json") == 0


@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
def test_a_file_that_is_no_baseline_is_refused_and_kept(option, capsys):
    Path("a.h").write_text(WRONG)
    assert doxygen("a.h", option, "a.h") == 2
    assert "is no baseline" in capsys.readouterr().err and Path("a.h").read_text() == WRONG


@pytest.mark.parametrize(
    ("old", "new"),
    [("Sets it up.", "Sets it up. <!-- opmatrix: ignore -->"), ("/**", "// opmatrix: ignore, see above\n/**")],
)
def test_one_comment_can_be_exempt(old, new):
    exempt = WRONG.replace(old, new) + UNBOUND.replace(old, new)
    Path("a.h").write_text(exempt + WRONG)
    assert doxygen("a.h", "--strict") == 1
    assert doxygen("a.h", "--strict", "--write") == 0
    assert Path("a.h").read_text() == exempt + RIGHT


BACK_ENDS = """\
format: 1
targets: {gpu: , cpu: }
operators:
  pick:
    inputs: [src]
    outputs: [dst]
    types: [{src: F32, dst: S32}]
    doc_faults: {gpu: {undocumented: [{src: F32, dst: S64}]}}
bindings:
  gpu: {only: gpu, folders: src/gpu, entries: [{names: GpuPick, operators: pick, rows: all}]}
  cpu: {only: cpu, folders: src/cpu, entries: [{names: CpuPick, operators: pick, rows: all}]}
"""


def test_what_the_library_takes_undocumented_is_offered_and_fails_nothing(capsys):
    Path("m.yaml").write_text(BACK_ENDS)
    Path("a.h").write_text(header("GpuPick", parameter("dst", "S32.")))
    assert doxygen("a.h", "--matrix", "m.yaml", "--strict", target="gpu") == 0
    assert "GpuPick dst (pick): could also name: S64" in capsys.readouterr().out
    assert doxygen("a.h", "--matrix", "m.yaml", "--write", target="gpu") == 0
    assert Path("a.h").read_text() == header("GpuPick", parameter("dst", "S32/S64."))


def test_a_target_looks_only_at_its_own_back_end(capsys):
    Path("m.yaml").write_text(BACK_ENDS)
    Path("src/cpu").mkdir(parents=True)
    Path("src/cpu/a.h").write_text(UNBOUND)
    Path("src/both.h").write_text(
        header("GpuPick", parameter("src", "F32")) + header("CpuPick", parameter("src", "U8"))
    )
    assert doxygen("src", "--matrix", "m.yaml", "--strict", target="gpu") == 0
    assert "1 of 1 phrases" in capsys.readouterr().out
    assert doxygen("src/cpu", "--matrix", "m.yaml", target="gpu") == 3
    assert "another target's back end" in capsys.readouterr().err
    assert doxygen("src", "--matrix", "m.yaml", target="cpu") == 1
    assert "1 of 2 phrases and tables checked, 1 drifted; 1 unbound" in capsys.readouterr().out
