"""What the browser tests share."""

from onnx import TensorProto, helper
from playwright.sync_api import expect

from tests.site.own_matrix import MARKUP

expect.set_options(timeout=30_000)


def shown_operators(page):
    page.wait_for_function("() => document.querySelector('#_filters output').value")
    return page.locator("#_grid tbody tr:not([hidden]) th a").all_text_contents()


def field(page, name):
    return page.locator(f'[data-field="{name}"]')


def expect_status(page, text):
    expect(page.locator("#_verdict .status")).to_contain_text(text)


def model_file(name, nodes, inputs, outputs, dtype=TensorProto.FLOAT):
    ends = [[helper.make_tensor_value_info(name, dtype, shape) for name, shape in x.items()] for x in (inputs, outputs)]
    graph = helper.make_graph(nodes, name, *ends)
    content = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()
    return {"name": f"{name}.onnx", "mimeType": "application/octet-stream", "buffer": content}


def chain_model():
    """Two supported nodes, one that maps to no operator, and another supported one."""
    nodes = [
        helper.make_node(kind, [f"t{at}"], [f"t{at + 1}"], name=MARKUP if kind == "Det" else kind)
        for at, kind in enumerate(["Relu", "Exp", "Det", "Neg"])
    ]
    return model_file("chain", nodes, {"t0": [3, 2, 2]}, {"t4": [3]})


def relu_model(name, shape):
    return model_file(name, [helper.make_node("Relu", ["x"], ["y"])], {"x": shape}, {"y": shape})


def choose(page, file):
    page.locator("[type=file]").set_input_files(file)


def downloaded(page, button):
    """From the folder, as Playwright hears of no download in a stock Firefox."""
    earlier = set(page.downloads.iterdir())
    button.click()
    for _ in range(300):
        page.wait_for_timeout(100)
        new = set(page.downloads.iterdir()) - earlier
        if new and all(path.suffix not in (".part", ".crdownload") and path.stat().st_size for path in new):
            return new.pop().read_bytes()
    raise AssertionError("nothing was downloaded")
