"""Support is stated once: the verdict, the page and the proof all follow the matrix, with no other edit."""

import json
import re

from opmatrix.cli.main import main
from opmatrix.matrix.loader import BUILTIN_PATH

INTEGERS = ["U8", "S8", "U16", "S16", "U32", "S32", "U64", "S64"]
NEG_ROW = """    formula: dst = -src
    attrs: {overflow: *overflow}
    types:
      - {src: Integer, dst: same}
"""


def observed(folder, text, capsys):
    folder.mkdir()
    matrix, config = folder / "matrix.yaml", folder / "config.json"
    matrix.write_text(text)
    config.write_text(json.dumps({"op": "neg", "inputs": {"src": {"dtype": "S64", "shape": [2]}}}))
    status = main(["validate", str(config), "--matrix", str(matrix)])
    assert main(["docs", str(folder / "site"), "--matrix", str(matrix)]) == 0
    capsys.readouterr()
    assert main(["verify", "--op", "neg", "--json", "--matrix", str(matrix)]) == 0
    proven = [row["types"]["src"] for row in json.loads(capsys.readouterr().out)["rows"]]
    return status, (folder / "site" / "operators" / "neg.html").read_text(), proven


def test_deleting_a_row_changes_the_verdict_the_page_and_what_verify_runs(tmp_path, capsys):
    # Other targets would only add pages.
    text = re.sub(r"(?m)^include:.*(\n .*)*", "", BUILTIN_PATH.read_text())
    assert text.count(NEG_ROW) == 1
    status, page, proven = observed(tmp_path / "before", text, capsys)
    assert (status, ">S64<" in page, proven) == (0, True, ["F32", "F16", "BFLOAT16", *INTEGERS])
    status, page, proven = observed(tmp_path / "after", text.replace(NEG_ROW, "    formula: dst = -src\n"), capsys)
    assert (status, ">S64<" in page, proven) == (1, False, ["F32", "F16", "BFLOAT16"])
