import ast
import re
import sys
from pathlib import Path

import pytest

from opmatrix.matrix.loader import load_matrix
from opmatrix.validation.python import module_source, operator_source
from tests.acl_data import measured_verdicts
from tests.generate.drawn_configs import drawn_configs
from tests.generate.generated import calls_of, load_module, run
from tests.matrix.drawn_expressions import drawn_matrix
from tests.matrix.small_matrices import FOLDER
from tests.sampling import OWN_OPERATORS


@pytest.fixture(scope="module")
def modules(matrix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    sources = {"support": module_source(matrix, "acl-52.3"), "served": module_source(matrix, "default")}
    for name in ("format-1", "awkward"):
        own = load_matrix(FOLDER / f"{name}.yaml")
        sources[name.replace("-", "_")] = module_source(own, own.default_target)
    sources["open"] = module_source(load_matrix(FOLDER / "open.yaml"), "default")
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source, encoding="utf-8")
    return folder


def test_the_module_passes_strict_mypy_and_ruffs_f_rules(modules):
    files = sorted(modules.glob("*.py"))
    mypy = [sys.executable, "-m", "mypy", "--strict", "--config-file=", f"--cache-dir={modules / 'cache'}"]
    assert "no issues found in 5 source files" in run([*mypy, *files])
    assert "passed" in run([sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select", "F", *files])


def test_the_module_imports_only_the_standard_library(modules):
    nodes = list(ast.walk(ast.parse((modules / "support.py").read_text())))
    imported = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    imported += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert imported and {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names


def test_the_example_of_the_docs_runs_with_no_packages(modules):
    docs = (Path(__file__).parent.parent.parent / "docs" / "generate.md").read_text()
    [example] = re.findall(r"```python\n(.*?)```", docs, re.DOTALL)
    script = f"import sys; sys.path.append({str(modules)!r})\n{example}print(support.TARGET)"
    assert run([sys.executable, "-I", "-S", "-c", script]) == "acl-52.3\n"


def test_the_module_holds_the_code_that_the_service_runs_and_answers_alike(matrix, validator):
    source, module = module_source(matrix, "default"), load_module(matrix, "default")
    assert all(operator_source(matrix, operator, "default") in source for operator in OWN_OPERATORS.values())
    configs = [case["config"] | {"target": "default"} for case in measured_verdicts("acl-52.3")]
    for config, (op, arguments) in zip(configs, calls_of(matrix, configs), strict=True):
        served = validator.validate(config, suggestions=False).failures
        failures = module["VALIDATORS"][op](**arguments).failures
        assert failures == [(each.rule, each.message, each.field, "") for each in served]


@pytest.mark.parametrize("seed", range(3))
def test_no_expression_makes_validate_raise(seed):
    matrix = drawn_matrix(seed + 100, operators=16, rules=30, sizes=("empty", "symbolic")[:seed])
    validators = load_module(matrix, "default")["VALIDATORS"]
    results = [validators[op](**arguments) for op, arguments in calls_of(matrix, drawn_configs(matrix, "default", 30))]
    assert any(result.failures for result in results) and any(result.outputs for result in results)
