"""Is this operator or model supported, and what does it compute? See `validate`, `check`, `fix`, `run` and `load`.

`Client` has them on a server. Each name is imported when it is first used, so that a verdict waits for neither NumPy
nor OpenCL.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "Client",
    "ConfigError",
    "DeviceError",
    "DeviceMemoryError",
    "Finding",
    "FixedModel",
    "MatrixError",
    "Model",
    "ModelError",
    "ModelReport",
    "ModelReports",
    "NoDeviceError",
    "NodeVerdict",
    "OpmatrixError",
    "Outputs",
    "ServerError",
    "Suggestion",
    "Tensor",
    "UnsupportedError",
    "UnsupportedModelError",
    "Verdict",
    "__version__",
    "check",
    "fix",
    "load",
    "run",
    "targets",
    "validate",
]

if TYPE_CHECKING:
    from opmatrix.check.report import ModelReport, ModelReports, NodeVerdict, UnsupportedModelError
    from opmatrix.errors import OpmatrixError
    from opmatrix.formats.errors import ModelError
    from opmatrix.formats.tensors.outputs import Outputs
    from opmatrix.interface.client import Client
    from opmatrix.interface.errors import ServerError
    from opmatrix.interface.local import check, fix, load, run, targets, validate
    from opmatrix.interface.model import Model
    from opmatrix.matrix.document import MatrixError
    from opmatrix.rewriting.result import FixedModel
    from opmatrix.runtime.errors import DeviceError, DeviceMemoryError, NoDeviceError
    from opmatrix.validation.errors import ConfigError, UnsupportedError
    from opmatrix.validation.tensor import Tensor
    from opmatrix.validation.verdict import Finding, Suggestion, Verdict
else:
    _NAMES = {
        "check.report": ("ModelReport", "ModelReports", "NodeVerdict", "UnsupportedModelError"),
        "errors": ("OpmatrixError",),
        "formats.errors": ("ModelError",),
        "formats.tensors.outputs": ("Outputs",),
        "interface.client": ("Client",),
        "interface.errors": ("ServerError",),
        "interface.local": ("check", "fix", "load", "run", "targets", "validate"),
        "interface.model": ("Model",),
        "matrix.document": ("MatrixError",),
        "rewriting.result": ("FixedModel",),
        "runtime.errors": ("DeviceError", "DeviceMemoryError", "NoDeviceError"),
        "validation.errors": ("ConfigError", "UnsupportedError"),
        "validation.tensor": ("Tensor",),
        "validation.verdict": ("Finding", "Suggestion", "Verdict"),
    }

    # A subpackage is bound to its name here only by its first import. With that behind us, `check` is the function's.
    _check_package = import_module("opmatrix.check")
    del globals()["check"]

    def __getattr__(name):
        for module, names in _NAMES.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f"opmatrix.{module}"), name)
                if name == "check":
                    # `import opmatrix.check.report as report` looks for the module among the function's attributes.
                    value.__func__.__dict__ = vars(_check_package)
                return value
        raise AttributeError(f"module 'opmatrix' has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
