"""Imports point one way, as docs/architecture.md lists the packages."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ORDER = re.findall(r"^\| `(\w+)(?:/|\.py)` \|", (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE)


def imported_by(package):
    """Every module that the package imports, inside functions too, with the file that does."""
    for path in [*(ROOT / "app").glob(f"{package}.py"), *(ROOT / "app" / package).rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import, which lets a module load twice"
                yield from ((path.name, f"{node.module}.{each.name}") for each in node.names)
            elif isinstance(node, ast.Import):
                yield from ((path.name, each.name) for each in node.names)


def test_the_page_lists_every_package():
    packages = {path.relative_to(ROOT / "app").parts[0].removesuffix(".py") for path in (ROOT / "app").rglob("*.py")}
    assert sorted(ORDER) == sorted(packages - {"__init__", "__main__"})


@pytest.mark.parametrize("package", ORDER)
def test_a_package_imports_only_those_above_it(package):
    below = tuple(f"opmatrix.{each}." for each in ORDER[ORDER.index(package) + 1 :])
    assert [(file, name) for file, name in imported_by(package) if f"{name}.".startswith(below)] == []


@pytest.mark.parametrize(("library", "owner"), [("pyopencl", "runtime"), ("fastapi", "api"), ("starlette", "api")])
def test_a_heavy_library_belongs_to_one_package(library, owner):
    assert {each for each in ORDER for _, name in imported_by(each) if name.split(".")[0] == library} == {owner}


def test_check_names_no_runtime():
    """What a runtime does is data in its file of the catalogue."""
    names = re.compile(r"litert|xnnpack|vela|regor|ethos|onnxruntime|webgpu|\bgpu\b|\bacl\b|\bneon\b", re.IGNORECASE)
    files = [path for path in (ROOT / "app" / "check").iterdir() if path.is_file()]
    assert files
    assert [(path.name, name) for path in files for name in names.findall(path.read_text())] == []
