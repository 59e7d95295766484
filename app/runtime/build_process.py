"""One of the processes of builders.py. It answers each program on its input with the binary."""

import os
import pickle
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from opmatrix.runtime.devices import candidates
from opmatrix.runtime.errors import DeviceError
from opmatrix.runtime.opencl import cl
from opmatrix.runtime.programs import Programs


def _listen(questions: SimpleQueue[Any]) -> None:
    """It sees the input end even in the middle of a build."""
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        while True:
            questions.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


def main() -> None:
    # A driver may write to standard output.
    answers, questions = os.fdopen(os.dup(1), "wb"), SimpleQueue[Any]()
    os.dup2(2, 1)
    threading.Thread(target=_listen, args=[questions], daemon=True).start()
    info, traits, folder = questions.get()
    (device,) = candidates(info.id)
    if device.info != info:
        os._exit(1)
    programs = Programs(cl.Context([device.handle]), device, traits, folder, 1)
    answer: object = True
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        try:
            answer = programs.binary(questions.get())
        except (cl.Error, DeviceError):
            answer = None


if __name__ == "__main__":
    main()
