"""The pages and routes of a matrix that includes a runtime in a dialect."""

from pathlib import Path
from posixpath import dirname, join, normpath

import httpx
import pytest

from opmatrix.cli.main import main
from opmatrix.matrix.loader import load_matrix
from tests.site.conftest import serving
from tests.site.reading import ReadPage, site_of

RUNTIME = Path(__file__).parent.parent / "data/matrices/runtime.yaml"
ROOT = """
format: 1
include: runtime.yaml
operators:
  neg:
    inputs: [src]
    outputs: {dst: {shape: src.shape}}
    types: [{src: F32, dst: same}, {src: F16, dst: same, outcome: emulated}, {src: S8, dst: same, outcome: unknown}]
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dialect")
    (folder / "runtime.yaml").write_bytes(RUNTIME.read_bytes())
    (folder / "root.yaml").write_text(ROOT)
    return folder / "root.yaml"


@pytest.fixture(scope="module")
def pages(root):
    return {name: ReadPage(content) for name, content in site_of(load_matrix(root)).files()}


@pytest.fixture(scope="module")
def client(root):
    with serving("--matrix", str(root)) as address, httpx.Client(base_url=address) as client:
        yield client


def test_no_link_or_anchor_is_broken(pages):
    for name, page in pages.items():
        for file, _, anchor in (link.partition("#") for link in page.links):
            linked = pages[normpath(join(dirname(name), file)) if file else name]
            assert not anchor or anchor in linked.ids, (name, file, anchor)


def test_a_targets_page_has_its_evidence_operators_and_doc_faults(pages):
    page = pages["targets/rt-1.9/index.html"]
    assert "version 1.9.2, 12,000 cases, seed 7. It agrees with the library on 99.99% of a fresh draw." in page.text
    assert "On a <i>laptop</i>." in page.text and "i" not in page.tags
    cells = dict(zip(page.rows[0], page.row("Relu"), strict=True))
    assert [cells[name] for name in ("float32", "int32", "float16", "int16", "Operator sets")] == [*"✓✓◐✕", "7-21"]
    assert page.row("Relu", "X=int16 in opset 14-21")[2] == "X=float16 in opset 7-21"


def test_an_operators_page_has_rows_by_operator_set_and_outcome(pages):
    assert pages["targets/rt-1.9/operators/Relu.html"].row("X=int64") == ["X=int64", "18-21", "emulated"]
    assert "few-groups" in pages["targets/rt-1.10/operators/Conv.html"].ids
    assert "no data" in pages["targets/rt-1.9/operators/com.microsoft.QuickGelu.html"].text


def test_our_own_grid_tells_emulated_and_unknown_rows(pages):
    heads, cells = pages["index.html"].rows[:2]
    assert [cells[heads.index(dtype)] for dtype in ("F32", "F16", "S8", "U8")] == ["✓", "◐", "?", "✕"]


def test_the_targets_are_listed_with_their_evidence(client):
    targets = {each["name"]: each for each in client.get("v1/targets").json()["targets"]}
    assert [(name, each["dialect"]) for name, each in targets.items()][:2] == [
        ("default", "opmatrix"),
        ("rt-1.9", "onnx"),
    ]
    assert targets["rt-1.9"]["evidence"]["cases"] == 12000 and targets["rt-1.9"]["opsets"] == {"ai.onnx": "7-21"}
    assert set(targets["rt-1.10"]["operators"]) - set(targets["rt-1.9"]["operators"]) == {
        "Swish",
        "com.microsoft:QuickGelu",
    }


def test_a_verdict_links_to_the_page_of_its_rule(client):
    conv = {"op": "Conv", "target": "rt-1.9", "inputs": {name: {"dtype": "F32", "shape": [1, 1, 4]} for name in "XW"}}
    results = client.post("v1/validate/batch", json={"configs": [conv, conv | {"target": "rt"}]}).json()["results"]
    assert [(each["target"], each["outcome"]) for each in results] == [("rt-1.9", "refused"), ("rt-1.10", "native")]
    address, _, anchor = results[0]["failures"][0]["docs"].partition("#")
    assert anchor in ReadPage(client.get(address).text).ids


@pytest.mark.parametrize(
    ("path", "status", "text"),
    [
        ("v1/operators?target=rt", 200, '"com.microsoft:QuickGelu"'),
        ("v1/operators/Relu?target=rt-1.9&opset=14", 200, '"opsets":"14-17"'),
        ("v1/operators/Relu?target=rt-1.9&opset=6", 404, "no data on Relu in operator set 6"),
        ("v1/operators/Rellu?target=rt", 404, "did you mean 'Relu'"),
        ("v1/operators/Relu/supported?target=rt-1.9&X=float16&opset=14", 200, '"outcome":"emulated"'),
        ("v1/diff?from=rt-1.9&to=rt&format=text", 200, "emulated -> native"),
        ("v1/diff?from=default&to=rt", 400, "cannot be compared"),
        ("compare?from=rt-1.9&to=rt", 200, "Swish"),
        ("compare?from=default&to=rt", 400, "cannot be compared"),
        ("operators/com.microsoft:QuickGelu?target=rt", 200, "bias?: T"),
        ("try?op=Conv&target=rt", 200, "auto_pad"),
        ("check?target=rt", 200, "rt-1.9"),
        ("docs?target=rt", 200, "NodeConfig"),
    ],
)
def test_every_route_that_takes_a_target_answers(client, path, status, text):
    answer = client.get(path)
    assert (answer.status_code, text in answer.text) == (status, True)


@pytest.mark.parametrize("language", ["cpp", "python"])
def test_no_code_is_generated_for_a_dialect(root, language, capsys):
    assert main(["generate", language, "--matrix", str(root), "--target", "rt"]) == 2
    assert capsys.readouterr().err.startswith("opmatrix generate: rt-1.10 is in the dialect onnx")


def test_a_node_is_tried_in_the_form(client, page):
    page.goto(f"{client.base_url}try?op=Relu&target=rt-1.9")
    page.select_option("[data-field='inputs.X.dtype']", "float16")
    page.get_by_text("Supported on rt-1.9 (emulated)").wait_for()
    assert "Y float16" in page.inner_text("#_verdict")
