"""Runs every benchmark that has a speed goal, one after the other. It needs an NVIDIA card and PyTorch with CUDA."""

import subprocess
import sys
from argparse import ArgumentParser


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("models", help="a folder of .tflite and .onnx files")
    parser.add_argument("--out", default="results", help="a folder for results.json and ratios.png")
    arguments = parser.parse_args()
    for module, *options in (
        ("gpu", "--out", arguments.out),
        ("models", arguments.models),
        ("architectures",),
        ("http_run",),
        ("http_validate",),
        ("validate_in_process",),
    ):
        print(f"\n## {module}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *options], check=True)


if __name__ == "__main__":
    main()
