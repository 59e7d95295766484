"""Why a config gets no verdict, or is not run."""

from opmatrix.validation.verdict import Verdict


class ConfigError(Exception):
    """The input is not a config at all. `field` is the place at fault, such as `inputs.src0.dtype`."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(field, problem)
        self.field, self.problem = field, problem

    def __str__(self) -> str:
        return f"{self.field}: {self.problem}" if self.field else self.problem


class UnsupportedError(Exception):
    """A config that was to be run is not supported, or has no data on its target."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        return " ".join(failure.message for failure in self.verdict.failures or self.verdict.warnings)
