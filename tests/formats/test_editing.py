"""A fixed file keeps all that the readers skip, or is refused."""

import io
import struct
import zipfile

import flatbuffers
import numpy as np
import onnx
import pytest

import opmatrix
from benchmarks.fix_values import fault_of, on_onnxruntime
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


def test_weights_and_associated_files_after_the_flatbuffer_are_still_found():
    model = unpacked(twins.ultraface())
    buffer = model.buffers[next(each for each in model.subgraphs[0].tensors if each.name == b"w").buffer]
    weights, buffer.data = bytes(buffer.data), None
    buffer.offset, buffer.size = 8192, len(weights)
    stream = io.BytesIO(packed(model).ljust(8192, b"\0") + weights)
    with zipfile.ZipFile(stream, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog")
    content = fixed(stream.getvalue())
    assert fault_of(stream.getvalue(), content, {}) == ""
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
