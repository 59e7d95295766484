"""Asks the installed LiteRT about configs, each as a model of one node, and about whole models."""

import re
import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.metadata import version
from typing import Any

import tflite
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileQuantization, FileTensor
from opmatrix.matrix.dialects.tflite_tables import TYPES
from opmatrix.probe.adapters.serving import ModelAnswer, serve
from opmatrix.probe.adapters.tflite_model import Config, one_node_model, values_of

Feeds = Mapping[str, NDArray[Any]]

_FILLS = (1, 0)
_LONGEST_REASON = 200
# A place in the library's source, and what it says after each cause.
_NOISE = re.compile(r"\S*\.(cc|h):\d+ |Node number \d+ \(\w+\) failed to \w+\.")


def ask_model(content: bytes, variant: str = "cpu", feeds: Feeds | None = None) -> ModelAnswer:
    """Loads and runs it, on made-up values for the inputs that `feeds` lacks.

    The library may end the process, so call this through `serving.Isolated`.
    """
    return _variant(variant)(content, feeds or {})


def answer(config: Config, variant: str = "cpu") -> dict[str, Any]:
    has_integers = any("int" in str(each) and "data" not in each for each in config.get("inputs", {}).values())
    refusals = []
    for fill in _FILLS[: 1 + has_integers]:
        try:
            model = one_node_model(config, fill)
        except ModelError as error:
            return {"supported": None, "reason": str(error)}
        found = ask_model(model.content, variant, model.feeds)
        if found.taken and variant == "gpu":
            mismatch = import_module(f"{__name__}_delegates").gpu_mismatch(model.content, model.feeds)
            return {"supported": True, "mismatch": mismatch}
        if found.loads:
            return {"supported": True} if found.taken else _no("fallback", found.reason)
        refusals.append(found.reason)
    return _no("refused", refusals[0])


def invoked(content: bytes, feeds: Feeds, resolver: Any = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES) -> Any:
    """The interpreter after one run. Raises RuntimeError or ValueError."""
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=resolver, num_threads=1)
    interpreter.allocate_tensors()
    graph = main_graph(content)
    for index in map(graph.Inputs, range(graph.InputsLength())):
        table = graph.Tensors(index)
        name = (table.Name() or b"").decode(errors="replace")
        # An input of a type that NumPy lacks keeps what its memory holds.
        with suppress(ValueError, ModelError):
            interpreter.set_tensor(index, feeds[name] if name in feeds else _made_up(name, table))
    interpreter.invoke()
    return interpreter


def main_graph(content: bytes) -> Any:
    return tflite.Model.GetRootAs(content).Subgraphs(0)


def short(message: object) -> str:
    return " ".join(_NOISE.sub(" ", str(message)).split())[:_LONGEST_REASON]


def _on_cpu(content: bytes, feeds: Feeds) -> ModelAnswer:
    try:
        invoked(content, feeds)
    except (RuntimeError, ValueError) as error:
        return ModelAnswer(False, reason=short(error))
    return ModelAnswer(True, frozenset(range(main_graph(content).OperatorsLength())))


def _variant(name: str) -> Callable[[bytes, Feeds], ModelAnswer]:
    if name == "cpu":
        return _on_cpu
    on_delegate: Callable[[bytes, Feeds], ModelAnswer] = getattr(import_module(f"{__name__}_delegates"), f"on_{name}")
    return on_delegate


def _made_up(name: str, table: Any) -> NDArray[Any]:
    shape = tuple(map(table.Shape, range(table.ShapeLength())))
    tensor = FileTensor(TYPES.get(table.Type(), "").lower(), shape)
    if (stated := table.Quantization()) and stated.ScaleLength() and stated.ZeroPointLength():
        quantization = FileQuantization(stated.ScaleAsNumpy(), stated.ZeroPointAsNumpy(), 0, False)
        tensor = tensor._replace(quantization=quantization)
    return values_of(name, tensor, {}, _FILLS[0])


def _no(outcome: str, reason: str) -> dict[str, Any]:
    return {"supported": False, "outcome": outcome, "reason": reason}


def main(variant: str, *flags: str) -> None:
    warnings.simplefilter("ignore")
    if "--version" not in flags:
        serve(partial(answer, variant=variant))
        return
    # An accelerator's library may be there although its device is missing.
    tensor = {"dtype": "float32", "shape": [1, 8]}
    trial = answer({"op": "LOGISTIC", "inputs": {"input": tensor}, "outputs": {"output": tensor}}, variant)
    if not trial["supported"]:
        sys.exit(f"{variant} does not take a float32 LOGISTIC: {trial['reason']}")
    print(version("ai-edge-litert"))
