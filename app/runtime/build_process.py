"""Builds programs into the folder that keeps them, for the process that started this one."""

import os
import pickle
import sys
import threading

from opmatrix.runtime.devices import candidates
from opmatrix.runtime.opencl import cl
from opmatrix.runtime.programs import Programs


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    info, traits, folder, programs = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if sys.platform != "win32":
        os.nice(10)
    (device,) = candidates(info.id)
    if device.info == info:
        Programs(cl.Context([device.handle]), device, traits, folder, len(programs)).get(programs)
    os._exit(0)


if __name__ == "__main__":
    main()
