"""Tensor files of any kind, told apart by their names."""

import io
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import IO, Any

import numpy as np

from opmatrix.formats.arrays import NUMPY_TYPES, Array
from opmatrix.formats.tensors.outputs import Outputs
from opmatrix.formats.tensors.safetensors import read_safetensors
from opmatrix.validation.errors import ConfigError


def read_tensors(sources: list[str]) -> dict[str, Array]:
    """Each source is FILE or NAME=FILE. A .npy file with no name goes by the empty one. Raises ConfigError."""
    arrays: dict[str, Array] = {}
    for source in sources:
        name, _, path = ("", "", source) if Path(source).exists() else source.rpartition("=")
        try:
            found = _read_tensor_file(name, Path(path))
        except (ConfigError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
            raise ConfigError(path, str(error)) from None
        for repeated in found.keys() & arrays.keys():
            raise ConfigError(
                "", f"{repeated!r} is given twice" if repeated else "name each .npy input, as NAME=FILE.npy"
            )
        arrays |= found
    return arrays


def _read_tensor_file(name: str, path: Path) -> dict[str, Array]:
    suffix = path.suffix.lower()
    if name and suffix in (".safetensors", ".npz"):
        raise ValueError(f"a {suffix} file names its own tensors")
    if suffix == ".safetensors":
        return read_safetensors(np.fromfile(path, np.uint8)).arrays
    if suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            arrays = {member.removesuffix(".npy"): _read_npy(archive.open(member)) for member in archive.namelist()}
        # That is what np.savez calls an array which is given no name.
        return {"": arrays["arr_0"]} if list(arrays) == ["arr_0"] else arrays
    return {name: _read_npy(path.open("rb"))}


def _read_npy(file: IO[bytes]) -> Array:
    with file:
        array = np.lib.format.read_array(file)
    if (storage := array.dtype.newbyteorder("=")) not in NUMPY_TYPES.values():
        raise ValueError(f"no tensor is stored as {array.dtype}; convert it first, as with .astype('float32')")
    return np.asarray(array, storage, order="C")


def named_for(arrays: dict[str, Array], inputs: Collection[str]) -> dict[str, Array]:
    missing = [name for name in inputs if name not in arrays]
    if "" in arrays and len(missing) != 1:
        raise ConfigError("", f"name each input, as NAME=FILE.npy; the model takes {', '.join(map(repr, inputs))}")
    return {name or missing[0]: array for name, array in arrays.items()}


def _as_npy(outputs: Outputs) -> bytes:
    if len(outputs) > 1:
        raise ConfigError("", f"a .npy file holds one tensor, and there are {len(outputs)}; write .safetensors")
    np.save(file := io.BytesIO(), *_numpy_arrays(outputs).values())
    return file.getvalue()


def _as_npz(outputs: Outputs) -> bytes:
    """Not np.savez, which would take a tensor named `file` or `allow_pickle` for its own argument."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, array in _numpy_arrays(outputs).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
    return file.getvalue()


def _numpy_arrays(outputs: Outputs) -> dict[str, Any]:
    """NumPy has no bfloat16 of its own, and float32 holds each such value."""
    return {name: each if each.dtype.kind in "iufb" else each.astype(np.float32) for name, each in outputs.items()}


WRITERS: dict[str, Callable[[Outputs], bytes]] = {
    ".safetensors": lambda outputs: b"".join(outputs.as_safetensors()),
    ".json": Outputs.as_json,
    ".npz": _as_npz,
    ".npy": _as_npy,
}
