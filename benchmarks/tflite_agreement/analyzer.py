"""python -m benchmarks.tflite_agreement.analyzer [SEED [COUNT]]

Holds the GPU check of LiteRT's analyzer against its GPU accelerator, on the drawn files that its CPU kernels run.
"""

import sys
from collections import Counter
from itertools import islice

from ai_edge_litert._pywrap_analyzer_wrapper import ModelAnalyzer

from benchmarks.tflite_agreement.__main__ import real_runtime
from benchmarks.tflite_agreement.files import drawn_files


def main(seed: int = 0, count: int = 1000) -> None:
    (_, on_cpu), (_, on_gpu) = real_runtime("litert"), real_runtime("litert:gpu")
    counts = Counter[tuple[bool, str]]()
    for file in islice((each for each in drawn_files(seed) if on_cpu(each)[0]), count):
        is_compatible = "GPU COMPATIBILITY WARNING" not in ModelAnalyzer(file.content, False, True)
        taken = on_gpu(file)[0]
        counts[is_compatible, "refused" if taken is None else "taken" if taken else "left to the CPU"] += 1
    for (is_compatible, outcome), files in sorted(counts.items()):
        print(f"called {'compatible' if is_compatible else 'incompatible'}, and {outcome}: {files}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
