"""Answers `opmatrix probe` by running the kernels of the library that is built in the folder given."""

import ctypes
import json
import math
import sys
from pathlib import Path

# In the order of tinyops_type.
TYPES = {"S8": ctypes.c_int8, "S16": ctypes.c_int16, "S32": ctypes.c_int32, "F32": ctypes.c_float}


class Tensor(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("rank", ctypes.c_size_t),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("data", ctypes.c_void_p),
    )

    def __init__(self, stated):
        shape = stated["shape"]
        self.values = (TYPES[stated["dtype"]] * math.prod(shape))(*stated.get("data", ()))
        sizes = (ctypes.c_int64 * len(shape))(*shape)
        super().__init__(list(TYPES).index(stated["dtype"]), len(shape), sizes, ctypes.addressof(self.values))


def answer(library, config):
    inputs, output = config["inputs"].values(), config["outputs"]["dst"]
    if any(each["dtype"] not in TYPES for each in (*inputs, output)):
        return {"supported": False, "reason": "tinyops_type has no such type"}
    kernel, dst = library[f"tinyops_{config['op']}"], Tensor(output)
    kernel.restype = ctypes.c_char_p
    if refusal := kernel(
        *(ctypes.byref(Tensor(each)) for each in inputs), *config["attrs"].values(), ctypes.byref(dst)
    ):
        return {"supported": False, "reason": refusal.decode()}
    has_data = all("data" in each for each in inputs)
    return {"supported": True} | ({"outputs": {"dst": {"data": dst.values[:]}}} if has_data else {})


if __name__ == "__main__":
    name = "libtinyops.dylib" if sys.platform == "darwin" else "libtinyops.so"
    tinyops = ctypes.CDLL(Path(sys.argv[1], name).absolute())
    for line in sys.stdin:
        print(json.dumps(answer(tinyops, json.loads(line))), flush=True)
