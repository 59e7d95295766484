"""The public calls in this process. Each imports what only it needs, so that a verdict is quick to get."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from opmatrix.interface.arguments import File, content_of
from opmatrix.interface.calls import Calls, Device
from opmatrix.matrix.files import read_file
from opmatrix.matrix.loader import parse_matrix
from opmatrix.matrix.targets import TargetSummary, target_summary
from opmatrix.validation.validator import Validator, builtin_validator
from opmatrix.validation.verdict import Verdict

if TYPE_CHECKING:
    from opmatrix.check.report import ModelReport, ModelReports
    from opmatrix.formats.arrays import Array
    from opmatrix.formats.model_file import ModelFile
    from opmatrix.formats.tensors.outputs import Outputs
    from opmatrix.interface.model import Model
    from opmatrix.rewriting.result import Comparison, FixedModel


class Local(Calls):
    def _validate(self, config: dict[str, Any], matrix: File | None) -> Verdict:
        return _validator(matrix).validate(config)

    def _check(
        self, file: ModelFile, target: str | None, shapes: list[str], matrix: File | None
    ) -> ModelReport | ModelReports:
        from opmatrix.compiler.pipeline import check_on_targets
        from opmatrix.formats.reading import parse_shapes

        return check_on_targets(file, _validator(matrix), target, parse_shapes(shapes))

    def _fix(
        self,
        file: ModelFile,
        target: str | None,
        shapes: list[str],
        allow: bool,
        compare: bool,
        matrix: File | None,
        device: Device,
    ) -> FixedModel:
        from opmatrix.formats.reading import parse_shapes
        from opmatrix.interface.engines import compare_files
        from opmatrix.rewriting.fixing import fix_and_compare, fix_model

        validator, given = _validator(matrix), parse_shapes(shapes)

        async def fixed(is_exact: bool) -> FixedModel:
            return fix_model(file, validator, target, given, allow, is_exact)

        async def compared(content: bytes) -> Comparison:
            return compare_files(file, content, device)

        # Nothing here waits, so it needs no event loop, and may be called inside one.
        try:
            fix_and_compare(fixed, compared if compare else None, allow).send(None)
        except StopIteration as done:
            return cast("FixedModel", done.value)
        raise AssertionError("it waited")

    def _targets(self, matrix: File | None) -> list[TargetSummary]:
        root = _validator(matrix).matrix
        return [target_summary(root, name) for name in root.target_names]

    def _run(self, config: dict[str, Any], arrays: Mapping[str, Array], matrix: File | None, device: Device) -> Outputs:
        from opmatrix.interface.engines import run_operator

        return run_operator(_validator(matrix), config, arrays, device)

    def _load(
        self,
        file: ModelFile,
        target: str | None,
        shapes: list[str],
        outputs: list[str],
        name: str,
        matrix: File | None,
        device: Device,
    ) -> Model:
        from opmatrix.compiler.any_shape import AnyShapeModel
        from opmatrix.compiler.pipeline import ModelCompiler
        from opmatrix.formats.reading import parse_shapes
        from opmatrix.interface.engines import load_model

        given, compiler = parse_shapes(shapes), ModelCompiler(file, _validator(matrix), target, outputs)
        return load_model(AnyShapeModel(compiler, given), name, device)


def _validator(matrix: File | None) -> Validator:
    """A matrix is parsed again only when one of its files has changed."""
    if matrix is None:
        return builtin_validator()
    if not isinstance(matrix, str | os.PathLike):
        return _parsed(content_of(matrix, "matrix"), "matrix", None)[0]
    file = read_file(path := Path(matrix)), str(path), path.absolute()
    validator, included = _parsed(*file)
    if not all(each.is_file() and read_file(each) == content for each, content in included.items()):
        _parsed.cache_clear()
        validator, _ = _parsed(*file)
    return validator


@lru_cache(maxsize=8)
def _parsed(content: bytes, source: str, location: Path | None) -> tuple[Validator, dict[Path, bytes]]:
    matrix = parse_matrix(content, source, location)
    return Validator(matrix), {each: read_file(each) for each in matrix.files if each != location}


_local = Local()
validate = _local.validate
check = _local.check
fix = _local.fix
targets = _local.targets
run = _local.run
load = _local.load
