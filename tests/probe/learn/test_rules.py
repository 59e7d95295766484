"""The forms of rule that are learnt, each as a person would write it."""

import pytest
import yaml

from opmatrix.matrix.lint import lint
from tests.probe.learn.libraries import SCALE, Library
from tests.sampling import some_of

ROWS = "if not src['dtype'] == dst['dtype'] in ('F32', 'F16'): return False\ns = src['shape']\n"
WINDOW = """\
format: 1
operators:
  window:
    inputs: {src: {dims: [height, width]}, bias: {optional: true, dims: [length]}}
    outputs: {dst: {shape: src.shape}}
    attrs: {kernel: {fields: [height, width], default: [1, 1], min: 1}}
    types: [{src: [F32, F16], bias: F32, dst: same}]
"""
WINDOW_ROWS = ROWS + "if bias and bias['dtype'] != 'F32': return False\nk = a['kernel']\n"


def learnt_rules(folder, matrix, body, section="rules"):
    library = Library(folder, matrix, body)
    text = library.learn()
    assert lint(text.encode(), "learnt.yaml") == []
    assert library.findings(seed=5) == []
    return next(iter(yaml.safe_load(text)["operators"].values())).get(section, [])


def conditions(rules):
    return sorted((rule.get("when", ""), rule["require"]) for rule in rules)


@pytest.mark.parametrize(
    ("kept", "expected"),
    some_of(
        [
            ("len(s) <= 4", [("", "src.rank <= 4")]),
            ("2 <= len(s) <= 5", [("", "2 <= src.rank <= 5")]),
            ("math.prod(s) < 1_000_000", [("", "src.size <= 999999")]),
            ("all(n <= 16384 for n in s)", [("src.rank >= 1", "max(src.shape) <= 16384")]),
            (
                "a['mode'] == 'fast' or not s or s[-1] <= 12345",
                [("src.rank >= 1 and mode == 'exact'", "src.shape[-1] <= 12345")],
            ),
            ("len(s) != 3 or s[0] <= 70", [("src.rank == 3", "src.shape[-3] <= 70")]),
            ("src['dtype'] == 'F32' or a['mode'] == 'fast'", [("src.dtype == F16", "mode != 'exact'")]),
            ("a['factor'] <= 0.3", [("", "factor <= 0.3")]),
            ("a['factor'] > 0", [("", "factor > 0.0")]),
            ("not src.get('constant')", [("", "not src.constant")]),
        ],
        3,
    ),
)
def test_a_limit_on_any_rank(tmp_path, kept, expected):
    assert conditions(learnt_rules(tmp_path, SCALE, f"{ROWS}return {kept}")) == expected


@pytest.mark.parametrize(
    ("kept", "expected"),
    some_of(
        [
            ("k[0] == k[1]", [("", "kernel.height == kernel.width")]),
            ("k[0] in (1, 2, 4)", [("", "kernel.height in [1, 2, 4]")]),
            ("s[1] % 8 == 0", [("", "src.width % 8 == 0")]),
            ("s[0] >= 6", [("", "src.height >= 6")]),
            ("bias is not None or src['dtype'] == 'F32'", [("src.dtype == F16", "present(bias)")]),
            ("not bias or bias.get('constant')", [("", "bias.constant")]),
            (
                "max(k) <= 64 and k[0] * k[1] <= 1009",
                [("", "kernel.height * kernel.width <= 1008"), ("", "max(kernel) <= 64")],
            ),
        ],
        2,
    ),
)
def test_a_limit_by_name(tmp_path, kept, expected):
    assert conditions(learnt_rules(tmp_path, WINDOW, f"{WINDOW_ROWS}return {kept}")) == expected


@pytest.mark.exhaustive
def test_a_fixed_scale_and_zero_point(tmp_path):
    body = """
    if not src['dtype'] == dst['dtype'] in ('F32', 'QASYMM8_SIGNED'): return False
    return src['dtype'] == 'F32' or (dst['scale'], dst['zero_point']) == (1 / 256, -128)
    """
    rules = learnt_rules(tmp_path, SCALE.replace("F16", "QASYMM8_SIGNED"), body)
    assert [rule["require"] for rule in rules] in (
        ["dst.scale == 0.00390625", "dst.zero_point <= -128"],
        ["dst.zero_point <= -128", "dst.scale == 0.00390625"],
    )


@pytest.mark.exhaustive
def test_a_general_reason_is_kept_and_one_about_the_config_is_not(tmp_path):
    body = "if len(s) > 4: return 'the loops are four deep'\nreturn math.prod(s) < 100 or f'{s} is too large'"
    rules = {rule["id"]: rule.get("because") for rule in learnt_rules(tmp_path, SCALE, ROWS + body)}
    assert rules == {"src-rank-limit": "the loops are four deep", "src-size-limit": None}


@pytest.mark.exhaustive
def test_an_outcome_is_learnt_for_rows_and_rules(tmp_path):
    body = "return {'supported': True, 'outcome': 'emulated' if src['dtype'] == 'F16' or len(s) > 4 else 'native'}"
    library = Library(tmp_path, SCALE, ROWS + body)
    scale = yaml.safe_load(library.learn())["operators"]["scale"]
    assert scale["types"] == [{"src": "F32", "dst": "same"}, {"src": "F16", "dst": "same", "outcome": "emulated"}]
    assert scale["rules"] == [{"id": "src-rank-limit", "require": "src.rank <= 4", "outcome": "emulated"}]


@pytest.mark.exhaustive
def test_a_crash_becomes_a_refusal(tmp_path):
    rules = learnt_rules(tmp_path, SCALE, ROWS + "return len(s) < 8 or src['dtype'] == 'F32' or os._exit(3)")
    assert [(rule["when"], rule["require"], rule["because"]) for rule in rules] == [
        ("src.dtype == F16", "src.rank <= 7", "The library crashes on it.")
    ]


@pytest.mark.exhaustive
def test_a_type_that_always_crashes_becomes_a_refused_row(tmp_path):
    library = Library(tmp_path, SCALE, ROWS + "return src['dtype'] == 'F32' or os._exit(3)")
    assert "- {src: F16, dst: same, outcome: refused}" in library.learn()
    assert library.findings(seed=5) == []


@pytest.mark.exhaustive
def test_wrong_values_become_a_warning(tmp_path):
    matrix = "format: 1\noperators:\n  abs: {inputs: [src], outputs: {dst: {shape: src.shape}}, types: [{src: [F32, F16], dst: same}]}\n"  # noqa: E501
    body = """
    if "data" not in src: return True
    return {"supported": True, "outputs": {"dst": [abs(x) + 50 * (src["dtype"] == "F16") for x in src["data"]]}}
    """
    warnings = learnt_rules(tmp_path, matrix, ROWS + body.replace("\n    ", "\n"), "warnings")
    assert [each["when"] for each in warnings] == ["src.dtype == F16"]


def test_what_follows_no_rule_is_unknown_where_it_happens_and_listed(tmp_path):
    body = "import zlib\nreturn a['mode'] == 'fast' or zlib.crc32(repr((s, a['factor'])).encode()) % 3 > 0"
    library = Library(tmp_path, SCALE, ROWS + body)
    rules = yaml.safe_load(library.learn())["operators"]["scale"]["rules"]
    assert [(rule.get("when"), rule["require"], rule["outcome"]) for rule in rules] == [
        (None, "mode != 'exact'", "unknown")
    ]
    assert {each.config["attrs"]["mode"] for each in library.report.unexplained["scale"]} == {"exact"}
    assert 0.3 < library.report.agreement < 1
    assert library.findings(seed=5) == []


@pytest.mark.exhaustive
def test_a_draft_without_shapes_learns_that_its_inputs_broadcast(tmp_path):
    matrix = "format: 1\noperators: {join: {inputs: [x, y], outputs: [z], types: [{x: F32, y: F32, z: F32}]}}\n"
    body = """
    if not x['dtype'] == y['dtype'] == z['dtype'] == 'F32' or len(y['shape']) > len(x['shape']): return False
    return all(theirs in (1, own) for own, theirs in zip(x['shape'][::-1], y['shape'][::-1]))
    """
    rule = "broadcastable(x.shape, y.shape) and broadcast(x.shape, y.shape) == x.shape"
    assert conditions(learnt_rules(tmp_path, matrix, body)) == [("", rule)]
