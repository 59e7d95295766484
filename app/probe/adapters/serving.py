"""What the shipped adapters share: the loop over lines, and a process for the library to crash in."""

import faulthandler
import json
import os
import signal
import sys
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar

Result = TypeVar("Result")

CRASHES = "The library crashes"


class ModelAnswer(NamedTuple):
    """`taken` has the places in the main graph of the nodes that the variant runs itself; None if it does not say."""

    loads: bool
    taken: frozenset[int] | None = frozenset()
    reason: str = ""


class CrashError(Exception):
    """The library ended its process."""


class Isolated(Generic[Result]):
    """Calls a function in a forked process, and forks again after a crash, which is far quicker than a new start.

    A call raises what the function raises, or CrashError.
    """

    def __init__(self, function: Callable[..., Result]) -> None:
        self._function = function
        self._child: tuple[int, Connection] | None = None

    def __call__(self, *arguments: Any) -> Result:
        is_fresh = self._child is None
        _, connection = self._child = self._child or self._forked()
        try:
            connection.send(arguments)
            result: Result
            result, error = connection.recv()
        except (EOFError, ConnectionError):
            how = self.close()
            # An earlier call may have damaged the heap.
            if not is_fresh:
                return self(*arguments)
            raise CrashError(f"{CRASHES}: {how}.") from None
        if error:
            raise error
        return result

    def close(self) -> str:
        """How the process ended."""
        if not self._child:
            return ""
        (child, connection), self._child = self._child, None
        connection.close()
        os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return f"it exits with status {status}" if status >= 0 else str(signal.strsignal(-status))

    def _forked(self) -> tuple[int, Connection]:
        ours, theirs = Pipe()
        if not (child := os.fork()):
            ours.close()
            self._work(theirs)
        theirs.close()
        return child, ours

    def _work(self, connection: Connection) -> NoReturn:
        import resource  # Windows lacks it, and imports this module for its names.

        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            faulthandler.disable()
            os.dup2(2, 1)  # What the library prints is no answer.
            while True:
                arguments = connection.recv()
                try:
                    connection.send((self._function(*arguments), None))
                except Exception as error:
                    connection.send((None, error))
        finally:
            os._exit(0)


def serve(answer: Callable[[Any], dict[str, Any]]) -> None:
    """Answers each config on standard input. One that the library crashes on is refused."""
    isolated = Isolated(answer)
    for line in sys.stdin:
        try:
            answered = isolated(json.loads(line))
        except CrashError as error:
            answered = {"supported": False, "outcome": "refused", "reason": str(error)}
        print(json.dumps(answered), flush=True)
    isolated.close()
