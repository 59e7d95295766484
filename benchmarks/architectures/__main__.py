"""python -m benchmarks.architectures [NAME...]

Exports each architecture as PyTorch does by default, and loads it once. At several shapes its outputs are held against
PyTorch's in F32. Then it is timed in F16, from arrays on the host to arrays on the host, beside compiled PyTorch under
a CUDA graph. It needs an NVIDIA card, PyTorch, timm, transformers and onnxscript.
"""

import sys
from argparse import ArgumentParser
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import torch

from benchmarks.architectures.measure import measured, prepare
from benchmarks.architectures.networks import NETWORKS
from benchmarks.warm_up import warm_up


def main() -> int:
    parser = ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*", default=list(NETWORKS))
    names, failures = parser.parse_args().names, 0
    torch.backends.cudnn.allow_tf32 = False
    ratios = defaultdict[str, list[float]](list)
    with TemporaryDirectory() as folder:
        jobs = [(name, None) for name in names] + [(name, size) for name in names for size in NETWORKS[name].timed]
        warm_up(partial(prepare, folder=Path(folder)), jobs)
        print("| Model | Batch, tokens | opmatrix, us | PyTorch, us | Ratio | Our error | PyTorch's |")
        for name in names:
            try:
                for size, ratio in measured(name, Path(folder)):
                    ratios["Batch 1" if size.batch == 1 else "Large batches"].append(ratio)
            except Exception as error:  # Either side's, which must not cost the other rows.
                print(f"| {name} | failed: {' '.join(repr(error).split())[:600]} |", flush=True)
                failures += 1
    for title, found in ratios.items():
        print(f"{title} on {torch.cuda.get_device_name()}: {geometric_mean(found):.2f}x, at least {min(found):.2f}x")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
