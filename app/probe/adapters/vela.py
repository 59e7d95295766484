"""Asks the installed Vela which nodes it puts on an Ethos-U, of a whole model or of a config as a model of one node."""

import re
from collections.abc import Sequence
from contextlib import closing, redirect_stderr, redirect_stdout
from functools import partial
from importlib.metadata import version
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ethosu.vela import vela

from opmatrix.formats.errors import ModelError
from opmatrix.formats.graph import FileGraph, FileNode
from opmatrix.formats.tflite_file import read_tflite
from opmatrix.probe.adapters.serving import CrashError, Isolated, ModelAnswer, serve
from opmatrix.probe.adapters.tflite_model import Config, one_node_model

ACCELERATORS = {"ethos-u55": "ethos-u55-128", "ethos-u65": "ethos-u65-256", "ethos-u85": "ethos-u85-256"}

_NPU_NODE = "CUSTOM:ethos-u"
_LONGEST_REASON = 200
# How each of Vela's two cores tells why it gave up, or left a node on the CPU.
_CAUSE = re.compile(r"^(?:Reason: | - |Info: \S+ '.*' is )(.+)", re.MULTILINE)


def ask_model(content: bytes, variant: str = "ethos-u55", feeds: object = None) -> ModelAnswer:
    """`loads` says whether it compiles; nothing runs, so `feeds` is not read. A node is taken unless the result has it.

    Each call gets a process of its own, since Vela may crash, and keeps state from one model to the next.
    """
    with TemporaryDirectory() as folder, closing(Isolated(_compiled)) as isolated:
        try:
            compiled, reason = isolated(content, ACCELERATORS[variant], Path(folder))
        except CrashError as error:
            compiled, reason = None, str(error)
    if compiled is None:
        return ModelAnswer(False, reason=reason)
    return ModelAnswer(True, _taken(read_tflite(content).graphs[0], read_tflite(compiled).graphs[0]), reason)


def answer(config: Config, variant: str = "ethos-u55") -> dict[str, Any]:
    try:
        found = ask_model(one_node_model(config).content, variant)
    except ModelError as error:
        return {"supported": None, "reason": str(error)}
    if found.taken:
        return {"supported": True}
    return {"supported": False, "outcome": "fallback" if found.loads else "refused", "reason": found.reason}


def _compiled(content: bytes, accelerator: str, folder: Path) -> tuple[bytes | None, str]:
    """The compiled file if there is one, and the first cause that Vela gave."""
    source, result, log = folder / "model.tflite", folder / "model_vela.tflite", StringIO()
    source.write_bytes(content)
    try:
        with redirect_stdout(log), redirect_stderr(log):
            failed = vela.main([str(source), "--accelerator-config", accelerator, "--output-dir", str(folder)])
    except (Exception, SystemExit) as error:  # On an odd model its Python core fails in any way that Python can.
        return None, _cause(str(error)) or f"{type(error).__name__}: {error}"[:_LONGEST_REASON]
    return None if failed or not result.exists() else result.read_bytes(), _cause(log.getvalue())


def _cause(log: str) -> str:
    return found[1][:_LONGEST_REASON] if (found := _CAUSE.search(log)) else ""


def _taken(source: FileGraph, compiled: FileGraph) -> frozenset[int]:
    """Vela reorders nodes and renames a few tensors, so what no name matches is matched by its outputs' shapes."""

    def by_name(node: FileNode, _: FileGraph) -> tuple[object, ...]:
        return node.full_op, node.outputs

    def by_shape(node: FileNode, graph: FileGraph) -> tuple[object, ...]:
        return node.full_op, *(graph.tensors[name].shape for name in node.outputs if name)

    def by_operator(node: FileNode, _: FileGraph) -> tuple[object, ...]:
        return (node.full_op,)

    taken = set(range(len(source.nodes)))
    left: Sequence[FileNode] = [node for node in compiled.nodes if node.full_op != _NPU_NODE]
    for key in (by_name, by_shape, by_operator):
        places: dict[object, list[int]] = {}
        for at in sorted(taken, reverse=True):
            places.setdefault(key(source.nodes[at], source), []).append(at)
        unmatched = []
        for node in left:
            if same := places.get(key(node, compiled)):
                taken.remove(same.pop())
            else:
                unmatched.append(node)
        left = unmatched
    return frozenset(taken)


def main(variant: str, *flags: str) -> None:
    if "--version" in flags:
        print(version("ethos-u-vela"))
    else:
        serve(partial(answer, variant=variant))
