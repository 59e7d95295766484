"""The examples of docs/python.md as one program, with the files that it opens."""

import re
from pathlib import Path

from tests.api.samples import offset_model
from tests.formats.tflite_files import Op, T, tflite_file

PAGE = Path(__file__).parents[2] / "docs/python.md"


def write_examples(folder, url):
    """Gives the lines that the comments in `examples.py` say it prints."""
    source = "\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL))
    (folder / "examples.py").write_text(source.replace("http://127.0.0.1:8000", url))
    (folder / "model.onnx").write_bytes(offset_model())
    (folder / "model.tflite").write_bytes(tflite_file(Op("ADD", [T((2,)), T((2,))], [T((2,))], ("AddOptions", {}))))
    return re.findall(r"print\(.*  # (.*)", source)
