import json
import re
from pathlib import Path

import jsonschema
import pytest

from opmatrix.cli.main import main
from opmatrix.matrix.document import read_document
from opmatrix.matrix.files import CATALOGUE
from opmatrix.matrix.loader import BUILTIN_PATH
from tests.matrix.small_matrices import FOLDER, SMALL

SCHEMA = Path(__file__).parent.parent.parent / "docs" / "matrix.schema.json"


@pytest.fixture
def own(tmp_path):
    (path := tmp_path / "m.yaml").write_text(SMALL)
    return path


def generate(*words):
    return main(["generate", *map(str, words)])


@pytest.mark.parametrize("language", ["c", "cpp", "python"])
def test_check_fails_until_the_file_agrees_with_the_matrix(language, own, tmp_path):
    path = tmp_path / "new" / "support"
    words = [language, "--matrix", own, "-o", path]
    assert generate(*words, "--check") == 1 and not path.exists()
    assert generate(*words) == 0 and generate(*words, "--check") == 0
    assert generate(*words, "--check", "--target", "old") == 1
    own.write_text(SMALL.replace("F16", "S32"))
    before = path.read_bytes()
    assert generate(*words, "--check") == 1 and path.read_bytes() == before


def test_a_current_file_is_not_touched_even_with_other_line_ends(own, tmp_path, capsys):
    path = tmp_path / "support.hpp"
    generate("cpp", "--matrix", own, "-o", path)
    path.write_bytes(checked_out := path.read_bytes().replace(b"\n", b"\r\n"))
    capsys.readouterr()
    assert generate("cpp", "--matrix", own, "-o", path, "--json") == 0
    assert json.loads(capsys.readouterr().out) == {"path": str(path), "current": True, "written": False}
    assert path.read_bytes() == checked_out


def test_without_a_path_it_prints(own, capsys):
    assert generate("cpp", "--matrix", own, "--namespace", "my::lib") == 0
    assert "\nnamespace my {\nnamespace lib {\ninline namespace target_new {" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["cpp", "--target", "olde"], "did you mean 'old'"),
        (["cpp", "--namespace", "a{"], "cannot name a C++ namespace"),
        (["cpp", "--namespace", "my::new"], "cannot name a C++ namespace"),
        (["c", "--namespace", "my::lib"], "cannot start the names in C"),
        (["c", "--op", "nothing"], "operator 'nothing'"),
        (["schema", "--op", "op"], "takes no --op"),
        (["c", "-o", "a.h", "--depfile", "m.yaml"], "the matrix itself"),
        (["python", "--check"], "need -o"),
        (["python", "-o", "m.yaml"], "the matrix itself"),
    ],
)
def test_wrong_usage_says_why(words, message, own, capsys, monkeypatch):
    monkeypatch.chdir(own.parent)
    assert generate(*words, "--matrix", own) == 2
    assert message in capsys.readouterr().err and own.read_text() == SMALL


@pytest.mark.parametrize("language", ["c", "cpp", "python"])
def test_op_keeps_only_those_operators_in_whatever_order(language, capsys):
    sources = []
    for words in (["--op", "neg", "add"], ["--op", "add", "--op", "neg", "add"]):
        assert generate(language, *words) == 0
        sources.append(capsys.readouterr().out)
    assert sources[0] == sources[1] and set(re.findall(r"validate_(\w+)\(", sources[0])) == {"add", "neg"}
    assert generate(language, "--op", "atan2", "--target", "acl-19.05") == 2
    assert "acl-19.05 has no data on atan2" in capsys.readouterr().err


def test_the_committed_schema_is_current():
    assert generate("schema", "-o", SCHEMA, "--check") == 0


@pytest.mark.parametrize(
    "path", [BUILTIN_PATH, *CATALOGUE.iterdir(), FOLDER / "format-1.yaml", FOLDER / "awkward.yaml"]
)
def test_the_schema_takes_real_matrices_and_no_misspelt_key(path):
    schema = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))
    data = read_document(path.read_bytes(), path.name).data
    schema.validate(data)
    assert not schema.is_valid(data | {"operators": {"op": {"input": ["src"]}}})
