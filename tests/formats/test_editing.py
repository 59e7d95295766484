"""A fixed file keeps all that the readers skip, or is refused."""

import io
import struct
import zipfile

import flatbuffers
import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import opmatrix
from benchmarks.fix_values import fault_of, on_onnxruntime
from opmatrix.formats.graph import FileModel
from opmatrix.formats.reading import read_model
from opmatrix.formats.tflite_editor import edited_tflite
from opmatrix.formats.tflite_writer import write_tflite
from tests.formats.onnx_files import floats, node, onnx_model
from tests.rewriting import twins

schema = pytest.importorskip("ai_edge_litert.schema_py_generated")


def unpacked(content):
    return schema.ModelT.InitFromPackedBuf(content, 0)


def packed(model):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def made(kind, **fields):
    table = getattr(schema, f"{kind}T")()
    vars(table).update(fields)
    return table


def with_metadata(name):
    model = unpacked(twins.ultraface())
    model.buffers.append(made("Buffer", data=np.frombuffer(b"notes", np.uint8)))
    model.metadata, model.description = [made("Metadata", name=name, buffer=len(model.buffers) - 1)], "a twin"
    return model


def fixed(content, target="litert-gpu"):
    answer = opmatrix.fix(content, target, compare=False)
    assert answer.changes
    return answer.content


def test_a_tflite_file_keeps_its_metadata_signatures_custom_options_and_sparse_tensors():
    model = with_metadata("notes")
    graph, count = model.subgraphs[0], len(model.subgraphs[0].tensors)
    sparsity = made("SparsityParameters", traversalOrder=[0])
    graph.tensors += [made("Tensor", name="sparse", shape=[4], sparsity=sparsity), made("Tensor", name="z", shape=[4])]
    model.operatorCodes.append(made("OperatorCode", builtinCode=32, deprecatedBuiltinCode=32, customCode="Mine"))
    own = {"inputs": [count], "outputs": [count + 1], "customOptions": [1, 2, 3], "debugMetadataIndex": 7}
    graph.operators.append(made("Operator", opcodeIndex=len(model.operatorCodes) - 1, **own))
    before, after = unpacked(packed(model)), unpacked(fixed(packed(model)))
    new = after.subgraphs[0]
    assert (after.description, after.metadata[0].name) == (b"a twin", b"notes")
    assert bytes(after.buffers[after.metadata[0].buffer].data) == b"notes"
    assert [each.name for each in new.tensors[: count + 2]] == [each.name for each in before.subgraphs[0].tensors]
    assert vars(after.signatureDefs[0].outputs[0]) == vars(before.signatureDefs[0].outputs[0])
    assert list(new.tensors[count].sparsity.traversalOrder) == [0]
    assert (list(new.operators[-1].customOptions), new.operators[-1].debugMetadataIndex) == ([1, 2, 3], 7)


def grouped():
    """A target without groups gets each group's weights apart, and the product keeps its own."""
    steps = [("CONV_2D x w b -> a", {"padding": "SAME", "stride_h": 1, "stride_w": 1}), "MUL a m -> y"]
    images = {name: twins.tensor((1, 5, 5, 64)) for name in "xay"}
    return twins.tflite(steps, w=twins.weights(64, 3, 3, 32), b=twins.weights(64), m=twins.weights(5, 64), **images)


def test_weights_that_were_replaced_leave_the_file():
    content = fixed(grouped(), "acl-52.3")
    assert len(content) < len(grouped()) + 4000 and fault_of(grouped(), content, {}) == ""


def test_weights_stay_where_a_field_is_unknown():
    model = unpacked(grouped())
    model.externalBufferGroups = [made("ExternalBufferGroup", name="newer")]
    content = fixed(packed(model), "acl-52.3")
    assert unpacked(content).externalBufferGroups[0].name == b"newer" and fault_of(grouped(), content, {}) == ""


def plain(value):
    if isinstance(value, list | np.ndarray):
        return [*map(plain, value)]
    return {name: plain(each) for name, each in vars(value).items()} if hasattr(value, "__dict__") else value


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 200), st.booleans(), st.sampled_from("-GM")), min_size=1, max_size=5))
def test_only_buffers_that_nothing_has_any_more_are_emptied(drawn):
    """Each has a size, may lose its reader, and may also be another graph's or the metadata's."""
    tensors = {f"w{at}": twins.weights(size) for at, (size, _, _) in enumerate(drawn)}
    steps = [(f"RESHAPE {name} -> y{name}", {"new_shape": [-1]}) for name in tensors]
    graph = twins.tflite_graph(
        steps, "", "yw0", **tensors, **{f"y{x}": twins.tensor(tensors[x].shape) for x in tensors}
    )
    model = unpacked(write_tflite(FileModel("tflite", b"", [graph, graph._replace(name="other")], {})))
    first, second = model.subgraphs
    runs = made("DimensionMetadata", arraySegmentsType=1, arraySegments=made("Int32Vector", values=[0, 1]))
    second.tensors[-1].sparsity = made("SparsityParameters", dimMetadata=[runs])
    model.metadata = [made("Metadata", name="m", buffer=at + 1) for at, each in enumerate(drawn) if each[2] == "M"]
    for at in (at for at, each in enumerate(drawn) if each[2] == "G"):
        second.tensors[at].buffer = first.tensors[at].buffer
    original = read_model(content := packed(model))
    nodes = [node for node, each in zip(original.graphs[0].nodes, drawn, strict=True) if not each[1]]
    graphs = [original.graphs[0]._replace(nodes=nodes), original.graphs[1]]
    expected, found = (plain(unpacked(x)) for x in (content, edited_tflite(original, original._replace(graphs=graphs))))
    for at, (_, is_lost, holder) in reversed([*enumerate(drawn)]):
        if is_lost:
            del expected["subgraphs"][0]["operators"][at]
            expected["subgraphs"][0]["tensors"][at] |= {"shape": [0], "buffer": 0}
            expected["buffers"][at + 1] |= {"data": None} if holder == "-" else {}
    assert found == expected


def test_weights_and_associated_files_after_the_flatbuffer_are_still_found():
    model, weights = unpacked(grouped()), b""
    for buffer in model.buffers[1:]:
        buffer.offset, buffer.size = 8192 + len(weights), len(buffer.data)
        weights, buffer.data = weights + bytes(buffer.data), None
    stream = io.BytesIO(packed(model).ljust(8192, b"\0") + weights)
    with zipfile.ZipFile(stream, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog")
    content = fixed(stream.getvalue(), "acl-52.3")
    assert len(content) < len(stream.getvalue()) + 4000 and fault_of(stream.getvalue(), content, {}) == ""
    assert zipfile.ZipFile(io.BytesIO(content)).read("labels.txt") == b"cat\ndog"
    # Some readers take the stated positions as they are.
    (directory,) = struct.unpack_from("<I", content, len(content) - 6)
    (member,) = struct.unpack_from("<I", content, directory + 42)
    assert (content[directory : directory + 4], content[member : member + 4]) == (b"PK\1\2", b"PK\3\4")


def test_metadata_that_counts_on_the_old_nodes_is_refused():
    with pytest.raises(opmatrix.ModelError, match="memory plan"):
        fixed(packed(with_metadata("OfflineMemoryAllocation")))


def test_an_onnx_file_keeps_its_metadata_names_unknown_fields_and_what_inner_graphs_read():
    model = onnx.load_from_string(twins.minimum())
    model.doc_string, model.graph.node[0].output[0] = "a twin", "m"
    onnx.helper.set_model_props(model, {"labels": "cat"})
    branch = onnx.parser.parse_graph("g () => (int16[n,4] z) {z = Identity(m)}")
    model.graph.node.append(node("If", "c", then_branch=branch, else_branch=branch))
    model.graph.input.append(onnx.helper.make_tensor_value_info("c", onnx.TensorProto.BOOL, []))
    unknown = b"\xfa\x3e\x03new"
    content = fixed(model.SerializeToString() + unknown, "onnxruntime")
    after = onnx.load_from_string(content)
    assert unknown in content and (after.doc_string, after.metadata_props) == ("a twin", model.metadata_props)
    assert (after.graph.input, after.graph.output) == (model.graph.input, model.graph.output)
    assert "least" in [each.name for each in after.graph.node]
    feeds = {"a": np.int16([[1, 2, 3, 4]]), "b": np.int16([4, 3, 2, 1]), "c": np.array(True)}
    assert on_onnxruntime(content, feeds)[0].tolist() == [[1, 2, 2, 1]]


def test_external_data_stays_external_and_must_lie_beside_the_new_file(tmp_path):
    nodes = [node("MatMul", "x w", "a"), node("Softsign", "a")]
    model = onnx.shape_inference.infer_shapes(onnx_model(nodes, {"x": [1, 64]}, {"w": floats(64, 64)}))
    onnx.save(model, path := tmp_path / "model.onnx", save_as_external_data=True, location="weights")
    assert opmatrix.fix(path, "onnxruntime-webgpu", output := tmp_path / "fixed.onnx", compare=False).changes
    assert output.stat().st_size < 2000
    assert fault_of(*(onnx.load(each).SerializeToString() for each in (path, output)), {}) == ""
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "weights").write_bytes(b"another model's")
    for wrong, said in ((tmp_path / "other" / "fixed.onnx", "copy them"), (tmp_path / "weights", "holds the")):
        with pytest.raises(opmatrix.ConfigError, match=said):
            opmatrix.fix(path, "onnxruntime-webgpu", wrong, compare=False)
