"""Asks a program about one config at a time, and outlives whatever that program does."""

import os
import select
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic
from typing import Any, Literal, Self

import msgspec

from opmatrix.errors import OpmatrixError
from opmatrix.formats.json_text import decode_json
from opmatrix.matrix.model import Outcome
from opmatrix.probe.knobs import Config, key_of
from opmatrix.probe.processes import is_stopping
from opmatrix.spelling import printable
from opmatrix.validation.errors import ConfigError

Fault = Literal["crash", "hang", "junk"]

DEFAULT_TIMEOUT = 10.0
_LONGEST_LINE = 2**24
_QUOTED = 400
_LEAST_PATIENCE = 0.3
_WAKE_EVERY = 0.1


class AdapterError(OpmatrixError):
    """The adapter cannot be used at all. `fault` is how it failed, if it could be started."""

    def __init__(self, message: str, fault: Fault | None = None) -> None:
        super().__init__(message, fault)
        self.fault = fault

    def __str__(self) -> str:
        return str(self.args[0])


class OutOfTimeError(Exception):
    """An operator's budget is used up."""


class Answer(msgspec.Struct, frozen=True):
    """`supported` is None with a `fault`, and where the adapter holds the config for malformed or cannot tell.

    `mismatch` is what differs, if anything, where the adapter itself compared the values with a reference.
    """

    supported: bool | None
    outcome: str | None = None
    reason: str = ""
    outputs: Any = None
    fault: Fault | None = None
    mismatch: str | None = None


class _Line(msgspec.Struct):
    supported: bool | None
    outcome: Outcome | None = None
    reason: Any = None
    outputs: dict[str, Any] | None = None
    mismatch: str | None = None


def read_answer(line: bytes) -> Answer:
    try:
        read = msgspec.convert(decode_json(line), _Line)
    except (ConfigError, msgspec.ValidationError) as error:
        why = error if isinstance(error, msgspec.ValidationError) else "it is not JSON, and logs belong on stderr"
        return Answer(None, reason=f"printed {_quoted(line)}, which is no answer: {why}", fault="junk")
    mismatch = read.mismatch and read.mismatch[:_QUOTED]
    return Answer(read.supported, read.outcome, str(read.reason or "")[:_QUOTED], read.outputs, mismatch=mismatch)


class Adapter:
    """Starts the command when first asked, and again after each fault.

    `stray` is the first output that came beside an answer, with the config that was last asked about.
    """

    def __init__(self, command: Sequence[str], timeout: float = DEFAULT_TIMEOUT) -> None:
        self._command, self._timeout = command, timeout
        self._process: _Process | None = None
        self._has_answered = self._has_hung = self._has_printed_junk = self._is_known_to_start = False
        self._slowest = self._start_time = 0.0
        self._last: Config = {}
        self.stray: tuple[Config, str] | None = None
        self.answers_twice = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ask(self, config: Config, *, patient: bool = False) -> Answer:
        """After one hang, the wait is cut to ten times the slowest answer, unless `patient`.

        Raises AdapterError, or KeyboardInterrupt once the run is stopping.
        """
        self._discard_surplus(0)
        is_fresh = self._process is None
        process = self._process = self._process or _Process(self._command)
        wait = self._timeout
        if self._has_hung and not patient:
            wait = min(wait, max(_LEAST_PATIENCE, 10 * self._slowest))
        if is_fresh:
            wait += 3 * self._start_time if self._start_time else self._timeout
        self._last, began = config, monotonic()
        process.unsent = key_of(config) + b"\n"
        answer = self._answer(process, wait)
        if answer.fault:
            self.close(0)
            self._check_that_it_starts(answer)
        elif is_fresh:
            self._has_answered, self._start_time = True, max(self._start_time, monotonic() - began)
        else:
            self._slowest = max(self._slowest, monotonic() - began)
        if self.answers_twice:
            self._discard_surplus(0.002)
        return answer

    def for_seconds(self, seconds: float, *, patient: bool = False) -> Callable[[Config], Answer]:
        """An `ask` that raises OutOfTimeError once they have passed."""
        deadline = monotonic() + seconds

        def ask(config: Config) -> Answer:
            if monotonic() > deadline:
                raise OutOfTimeError
            return self.ask(config, patient=patient)

        return ask

    def settle(self) -> None:
        """Waits a moment for a late second answer, which would have put the answers since out of step."""
        self._discard_surplus(min(0.01 + self._slowest, _WAKE_EVERY))

    def close(self, wait: float = 1.0) -> None:
        if process := self._process:
            self._process = None
            process.end(wait)

    def _answer(self, process: "_Process", wait: float) -> Answer:
        deadline, junk = monotonic() + wait, None
        while (line := process.line(deadline)) is not None:
            if not (answer := read_answer(line)).fault:
                if junk:
                    self.stray = self.stray or (self._last, junk.reason)
                return answer
            if junk is None:
                # It may be a banner or a log line, with the answer still to come.
                grace = 0.05 + 2 * self._slowest + (0 if self._has_printed_junk else wait / 10)
                grace += self._start_time * (self.stray is not None)
                junk, deadline, self._has_printed_junk = answer, min(deadline, monotonic() + grace), True
        if junk:
            return junk
        if process.has_closed:
            return Answer(None, reason=process.how_it_ended(), fault="crash")
        reason = f"gave no answer in {wait:.3g} s"
        if process.unread:
            reason += f"; it printed {_quoted(process.unread)} and no newline"
        elif not self._has_answered and not self._has_hung and process.answers_at_end():
            problem = "the adapter answers only once its input ends; it must read line by line, and flush each answer"
            self.close(0)
            raise AdapterError(problem, "hang")
        self._has_hung = True
        return Answer(None, reason=reason, fault="hang")

    def _discard_surplus(self, wait: float) -> None:
        while self._process and (line := self._process.line(monotonic() + wait)) is not None:
            answer = read_answer(line)
            self.stray = self.stray or (self._last, answer.reason if answer.fault else "answered twice to one config")
            if not answer.fault and not self.answers_twice:
                self.answers_twice = True
                self.close(0)
            elif self._process.unread:
                self.close(0)
        if self._process and self._process.has_closed:
            self.close(0)

    def _check_that_it_starts(self, answer: Answer) -> None:
        """Tells an adapter that fails on this config from one that fails with no input at all."""
        if self._has_answered or self._is_known_to_start:
            return
        began, process = monotonic(), _Process(self._command)
        try:
            self._is_known_to_start = process.ends_well(self._timeout)
            self._start_time = monotonic() - began
        finally:
            process.end(0)
        if not self._is_known_to_start:
            raise AdapterError(f"the adapter fails whatever it is asked: it {answer.reason}", answer.fault)


class _Process:
    """In a process group of its own, so that Ctrl-C does not look like its crash, and its children end with it."""

    def __init__(self, command: Sequence[str]) -> None:
        pipe, environment = subprocess.PIPE, os.environ | {"PYTHONUNBUFFERED": "1"}
        try:
            self._popen = subprocess.Popen(command, 0, None, pipe, pipe, pipe, env=environment, start_new_session=True)
        except OSError as error:
            raise AdapterError(f"cannot start the adapter {command[0]!r}: {error.strerror}") from None
        assert self._popen.stdin and self._popen.stdout and self._popen.stderr
        self._pipes = self._popen.stdin, self._popen.stdout, self._popen.stderr
        self._input, self._output, self._errors = (each.fileno() for each in self._pipes)
        os.set_blocking(self._input, False)
        self._poll = select.poll()
        for descriptor in (self._output, self._errors):
            self._poll.register(descriptor, select.POLLIN)
        self.unsent = self.unread = self._last_errors = b""
        self.has_closed = False

    def line(self, deadline: float) -> bytes | None:
        """The next line that is not blank, or None at the deadline or the end. Meanwhile `unsent` is written."""
        is_late = False
        while True:
            if is_stopping():
                raise KeyboardInterrupt
            if self.unsent:
                self._send()
            self.unread = self.unread.lstrip()
            line, newline, rest = self.unread.partition(b"\n")
            if newline or (line and self.has_closed) or len(line) > _LONGEST_LINE:
                self.unread = rest
                return line
            if self.has_closed or is_late:
                return None
            left = deadline - monotonic()
            is_late = left <= 0
            events = self._poll.poll(1000 * min(max(left, 0), 0.001 if self.unsent else _WAKE_EVERY))
            for descriptor, _ in events:
                self._read(descriptor)
            # A child of the adapter may keep the pipe open.
            self.has_closed |= not events and not is_late and self._popen.poll() is not None

    def answers_at_end(self) -> bool:
        self._pipes[0].close()
        self.unsent = b""
        line = self.line(monotonic() + 1)
        return line is not None and not read_answer(line).fault

    def ends_well(self, wait: float) -> bool:
        self._pipes[0].close()
        deadline = monotonic() + wait
        while self.line(deadline) is not None and monotonic() < deadline:
            pass
        return self._status() == 0

    def how_it_ended(self) -> str:
        status = self._status()
        for descriptor, _ in self._poll.poll(0):
            self._read(descriptor)
        if status is None:
            how = "closed its output"
        else:
            how = f"exited with status {status}" if status >= 0 else f"was killed by: {signal.strsignal(-status)}"
        last = self._last_errors.strip().splitlines()[-1:]
        return how + "".join(f"; its last line on stderr is {_quoted(line)}" for line in last)

    def end(self, wait: float) -> None:
        self._pipes[0].close()
        self._status(wait)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._popen.pid, signal.SIGKILL)
        self._popen.wait()
        for pipe in self._pipes:
            pipe.close()

    def _status(self, wait: float = 1.0) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._popen.wait(wait)
        return None

    def _send(self) -> None:
        try:
            self.unsent = self.unsent[os.write(self._input, self.unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.unsent = b""

    def _read(self, descriptor: int) -> None:
        read = os.read(descriptor, 1 << 16)
        if not read:
            self._poll.unregister(descriptor)
            self.has_closed |= descriptor == self._output
        elif descriptor == self._output:
            self.unread += read
        else:
            self._last_errors = (self._last_errors + read)[-4 * _QUOTED :]


def _quoted(line: bytes) -> str:
    return f"`{printable(line[:_QUOTED].decode(errors='replace').strip())}`"
