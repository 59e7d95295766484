"""What one run of `opmatrix probe` is given, and how its operators are shared out."""

import atexit
import sys
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, fields
from functools import cache, cached_property, partial
from math import inf
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from opmatrix.probe.adapter import DEFAULT_TIMEOUT, Adapter, AdapterError
from opmatrix.probe.processes import in_processes, is_stopping, stopping_on_signals
from opmatrix.probe.releases import family_of
from opmatrix.probe.space import Space
from opmatrix.validation.validator import Validator, load_validator

Result = TypeVar("Result")
Job = Callable[["Run", str, Adapter], Result]


@dataclass(frozen=True)
class Run:
    """`like` stands in for a `target` that the matrix lacks. `version` is the library's, where it is known.

    `budget` is the seconds that one operator may take in one step of learning.
    """

    command: tuple[str, ...]
    matrix: Path | None
    target: str
    ops: tuple[str, ...]
    seed: int = 0
    jobs: int = 1
    timeout: float = DEFAULT_TIMEOUT
    sample: int | None = None
    most_elements: int | None = None
    capabilities: tuple[str, ...] | None = None
    version: str | None = None
    like: str | None = None
    budget: float = inf
    # Shared with each run that is made from this one.
    _interruptions: list[str] = field(default_factory=list, compare=False)

    @cached_property
    def validator(self) -> Validator:
        """That of the file in which the target is."""
        return load_validator(self.matrix).library(self.like or self.target)[0]

    @property
    def interrupted(self) -> bool:
        return bool(self._interruptions)

    @property
    def is_release(self) -> bool:
        """Whether a shipped adapter has found a release that is measured by how it differs from `like`."""
        return bool(self.version and self.like and family_of(self.like) == family_of(self.target))

    def spaces(self, op: str) -> list[Space]:
        """One for each version of the operator."""
        target = self.like or self.target
        versions = self.validator.matrix.versions(op, target) or self.validator.matrix.versions(op)[-1:]
        return [Space(self.validator, each, target, self.most_elements, self.capabilities) for each in versions]

    def each(self, job: Job[Result], label: str = "operators") -> Iterator[Result]:
        """The job's result for each operator, in order. It must be a module's function, for other processes to find.

        After Ctrl-C, `Adapter.ask` raises KeyboardInterrupt. A job may catch that, and return what it has.
        """
        with stopping_on_signals(), progress_bar(label) as progress, ExitStack() as stack:
            if (jobs := min(self.jobs, len(self.ops))) > 1:
                results = stack.enter_context(closing(in_processes(partial(_in_worker, job, self), self.ops, jobs)))
            else:
                adapter = stack.enter_context(Adapter(self.command, self.timeout))
                results = (_unless_stopped(job, self, op, adapter) for op in self.ops)
            try:
                yield from (each for result in progress.track(results, total=len(self.ops)) for each in result)
            except BrokenProcessPool:
                raise AdapterError("one of the processes of --jobs died; try again with --jobs 1") from None
            if is_stopping():
                self._interruptions.append(label)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


def tell(step: str) -> None:
    """Progress that a log keeps too."""
    print(step, file=sys.stderr)


def progress_bar(label: str) -> Progress:
    """On stderr, if that is a terminal."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = TextColumn(label), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def _unless_stopped(job: Job[Result], run: Run, op: str, adapter: Adapter) -> list[Result]:
    try:
        return [] if is_stopping() else [job(run, op, adapter)]
    except KeyboardInterrupt:
        return []


def _in_worker(job: Job[Result], run: Run, op: str) -> list[Result]:
    run, adapter = _opened(run)
    return _unless_stopped(job, run, op, adapter)


@cache
def _opened(run: Run) -> tuple[Run, Adapter]:
    adapter = Adapter(run.command, run.timeout)
    atexit.register(adapter.close)
    return run, adapter
