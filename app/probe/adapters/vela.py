"""Asks the installed Vela which nodes it puts on an Ethos-U, of a whole model or of a config as a model of one node."""

import os
import re
import signal
from contextlib import redirect_stdout
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ethosu.vela import vela
from ethosu.vela.tflite.Model import Model

from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileModel, FileTensor
from opmatrix.formats.tflite_writer import write_tflite
from opmatrix.probe.adapters.serving import CrashError, Isolated, ModelAnswer, serve
from opmatrix.probe.adapters.tflite_model import Config, one_node_model

ACCELERATORS = {"ethos-u55": "ethos-u55-128", "ethos-u65": "ethos-u65-256", "ethos-u85": "ethos-u85-256"}

# On a few nodes Vela does not finish. The timer ends its process, which counts as a crash.
_CPU_SECONDS, _CPU_SECONDS_A_BYTE = 30, 2e-5
_LONGEST_REASON = 200
_LSTM_INTERMEDIATES = 5
# How each of Vela's two cores tells why it gave up, or left a node on the CPU.
_CAUSE = re.compile(r"^(?:Reason: | - |Info: \S+ '.*' is )(.+)", re.MULTILINE)

_Node = tuple[object, ...]


def ask_model(content: bytes, variant: str = "ethos-u55", feeds: object = None) -> ModelAnswer:
    """`loads` says whether it compiles; nothing runs, so `feeds` is not read. A node is taken unless the result has it.

    Vela compiles in another process, since it may crash.
    """
    with TemporaryDirectory() as folder:
        try:
            compiled, reason = _isolated(content, ACCELERATORS[variant], Path(folder))
            if reason.startswith(AssertionError.__name__):
                # Its Python core keeps the addresses of earlier models' tensors, and may trip over them.
                _isolated.close()
                compiled, reason = _isolated(content, ACCELERATORS[variant], Path(folder))
        except CrashError as error:
            compiled, reason = None, str(error)
    if compiled is None:
        return ModelAnswer(False, reason=reason)
    return ModelAnswer(True, _taken(content, compiled), reason)


def answer(config: Config, variant: str = "ethos-u55") -> dict[str, Any]:
    try:
        found = ask_model(_model_of(config), variant)
    except ModelError as error:
        return {"supported": None, "reason": str(error)}
    if found.taken:
        return {"supported": True}
    return {"supported": False, "outcome": "fallback" if found.loads else "refused", "reason": found.reason}


def _model_of(config: Config) -> bytes:
    """A config cannot state the scales inside an LSTM, which every converter writes and Vela insists on."""
    content, _, graph = one_node_model(config)
    if config["op"] != "UNIDIRECTIONAL_SEQUENCE_LSTM":
        return content
    scale = graph.tensors["output"].quantization
    inner = {f"intermediate.{at}": FileTensor("int16", (0,), quantization=scale) for at in range(_LSTM_INTERMEDIATES)}
    nodes = [graph.nodes[0]._replace(intermediates=tuple(inner))]
    return write_tflite(FileModel("tflite", b"", [graph._replace(nodes=nodes, tensors={**graph.tensors, **inner})], {}))


def _compiled(content: bytes, accelerator: str, folder: Path) -> tuple[bytes | None, str]:
    """The compiled file if there is one, and the first cause that Vela gave."""
    source, result, log = folder / "model.tflite", folder / "model_vela.tflite", folder / "log"
    source.write_bytes(content)
    signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS + len(content) * _CPU_SECONDS_A_BYTE)
    try:
        with log.open("w", buffering=1) as stream, redirect_stdout(stream):
            # Regor writes to the descriptors themselves. This process does nothing else.
            for descriptor in (1, 2):
                os.dup2(stream.fileno(), descriptor)
            failed = vela.main([str(source), "--accelerator-config", accelerator, "--output-dir", str(folder)])
    except (Exception, SystemExit) as error:  # On an odd model its Python core fails in any way that Python can.
        return None, _cause(str(error)) or f"{type(error).__name__}: {error}"[:_LONGEST_REASON]
    return None if failed or not result.exists() else result.read_bytes(), _cause(log.read_text(errors="replace"))


_isolated = Isolated(_compiled)


def _cause(log: str) -> str:
    return found[1][:_LONGEST_REASON] if (found := _CAUSE.search(log)) else ""


def _taken(source: bytes, compiled: bytes) -> frozenset[int]:
    """Vela reorders nodes and renames a few tensors, so each node that is left is matched on as much as still fits."""
    nodes, left = _nodes(source), _nodes(compiled)
    taken = set(range(len(nodes)))
    for length in (3, 2, 1):
        places: dict[_Node, list[int]] = {}
        for at in sorted(taken, reverse=True):
            places.setdefault(nodes[at][:length], []).append(at)
        unmatched = []
        for node in left:
            if same := places.get(node[:length]):
                taken.remove(same.pop())
            else:
                unmatched.append(node)
        left = unmatched
    return frozenset(taken)


def _nodes(content: bytes) -> list[_Node]:
    """Each one's operator, and the shapes and names of its outputs. Vela's own reader needs no other package."""
    model = Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    nodes: list[_Node] = []
    for node in map(graph.Operators, range(graph.OperatorsLength())):
        code = model.OperatorCodes(node.OpcodeIndex())
        operator = max(code.BuiltinCode(), code.DeprecatedBuiltinCode()), code.CustomCode() or b""
        outputs = [graph.Tensors(at) for at in map(node.Outputs, range(node.OutputsLength())) if at >= 0]
        shapes = tuple(tuple(map(each.Shape, range(each.ShapeLength()))) for each in outputs)
        nodes.append((operator, shapes, tuple(each.Name() for each in outputs)))
    return nodes


def main(variant: str, *flags: str) -> None:
    if "--version" in flags:
        print(version("ethos-u-vela"))
    else:
        serve(partial(answer, variant=variant))
