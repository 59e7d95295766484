"""From a request's bytes to what it asks for, within the limits. It may run in a side process."""

import hashlib
import pickle
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from opmatrix.api.answers import Problem, problem_of
from opmatrix.api.inference_messages import InferenceRequest, read_inputs
from opmatrix.api.limits import check_graph, check_limit, check_run
from opmatrix.api.model_folder import id_of
from opmatrix.api.settings import Settings
from opmatrix.api.worker.wire import LoadedModel, ModelCall, ModelOrder
from opmatrix.compiler.any_shape import AnyShapeModel
from opmatrix.compiler.pipeline import ModelCompiler, check_on_targets, prepare_to_compile
from opmatrix.compiler.steps import chosen_tensors
from opmatrix.formats.arrays import Array
from opmatrix.formats.errors import ModelError
from opmatrix.formats.json_text import decode_json
from opmatrix.formats.model_file import ModelFile
from opmatrix.formats.tensors.safetensors import read_safetensors
from opmatrix.interface.inputs import embedded_config, model_inputs, operator_run
from opmatrix.kernels.work import estimated_work
from opmatrix.matrix.model import SUPPORTED, Outcome
from opmatrix.rewriting.comparison import graphs_to_compare
from opmatrix.rewriting.fixing import fix_model, with_hints
from opmatrix.rewriting.result import Comparison, FixedModel
from opmatrix.site.model_report import written_report
from opmatrix.validation.errors import ConfigError, converted
from opmatrix.validation.tensor import Call, Tensor, flat_items
from opmatrix.validation.validator import Validator
from opmatrix.validation.verdict import Finding, Verdict

CONFIG_SCHEMA = {"$ref": "#/components/schemas/Config"}
_INPUT_SCHEMA = {"type": "object", "properties": {"data": {"description": "Stored values, flat or nested."}}}


class Batch(msgspec.Struct, forbid_unknown_fields=True):
    """A refusal's suggestions take most of its time; `suggestions: false` leaves them out."""

    configs: list[Annotated[Any, msgspec.Meta(extra_json_schema=CONFIG_SCHEMA)]]
    suggestions: bool = True


class NotAConfig(Verdict, frozen=True):
    """The result of a batch's entry that is no config, with the error that it would get alone.

    It is unknown if it has a name that the matrix lacks, and else unsupported.
    """

    error: Problem


class ModelRun(msgspec.Struct, forbid_unknown_fields=True):
    """`outputs` names the tensors to answer with, intermediate ones included; the model's outputs if left out."""

    inputs: dict[str, Annotated[Any, msgspec.Meta(extra_json_schema=_INPUT_SCHEMA)]]
    outputs: tuple[str, ...] = ()


class ModelRequest(NamedTuple):
    """`content` is the bytes that were sent, unless it names a `path` in the server's own folder of models."""

    content: Array
    shapes: Mapping[str, tuple[int, ...]]
    outputs: Sequence[str] = ()
    name: str = ""
    path: Path | None = None

    def file(self) -> ModelFile:
        try:
            return ModelFile.at(self.path) if self.path else ModelFile.of(self.content.data.toreadonly())
        except OSError as error:
            raise ModelError(f"the model cannot be read: {error.strerror}") from None

    def ids(self) -> tuple[str, str]:
        """The file's SHA-256, and the model's id: that, hashed with the shapes, outputs and name if it has any."""
        digest = id_of(self.path) if self.path else hashlib.sha256(self.content.data).hexdigest()
        if self.path or not (self.shapes or self.outputs or self.name):
            return digest, digest
        stated = [digest, self.shapes, *self.outputs, *[{"name": self.name}] * bool(self.name)]
        return digest, hashlib.sha256(msgspec.json.encode(stated, order="sorted")).hexdigest()


class Run(NamedTuple):
    """`outputs` are those to answer with. A model's have their sizes only once `ModelLibrary.sized` has the run."""

    subject: Call | ModelCall
    inputs: Mapping[str, Array]
    outputs: Mapping[str, Tensor | list[Tensor]]
    warnings: Sequence[Finding] = ()
    planning_seconds: float = 0.0


class Decoder:
    def __init__(self, settings: Settings, validator: Validator) -> None:
        self._settings, self._validator = settings, validator

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._pickled,)

    @cached_property
    def _pickled(self) -> bytes:
        """The matrix itself, since its file may have changed."""
        return pickle.dumps((self._settings, self._validator.matrix))

    def verdict(self, text: bytes) -> bytes:
        return self._validator.validate_to_json(self._json(text))

    def verdicts(self, text: bytes) -> bytes:
        batch = converted(self._json(text), Batch)
        check_limit(self._settings, "max_batch", len(batch.configs), "the batch has {} configs")
        return b'{"results":[%b]}' % b",".join([self._batch_result(each, batch.suggestions) for each in batch.configs])

    def json_run(self, text: bytes, model: LoadedModel | None, wanted: Sequence[str]) -> Run:
        """With no model, the text is an operator's config."""
        if model is None:
            return self._operator_run(self._json(text), {})
        stated = converted(self._json(text), ModelRun)
        return self._model_run(model, stated.inputs, {}, [*wanted, *stated.outputs])

    def safetensors_run(self, content: Array, model: LoadedModel | None, wanted: Sequence[str]) -> Run:
        file = read_safetensors(content)
        if model is None:
            return self._operator_run(embedded_config(file, self._settings.max_json_depth), file.arrays)
        return self._model_run(model, {}, file.arrays, wanted)

    def inference_run(
        self, content: Array, json_size: int, subject: LoadedModel | str
    ) -> tuple[Run, str | None, frozenset[str]]:
        """For a model, or an operator's name. Also gives the request's id, and the outputs that it wants as JSON."""
        asked = converted(self._json(content[:json_size].tobytes()), InferenceRequest)
        arrays, wanted = read_inputs(asked, content[json_size:]), asked.output_names()
        if isinstance(subject, LoadedModel):
            run = self._model_run(subject, {}, arrays, wanted)
        else:
            config = self._json(asked.config().encode(), "parameters.config")
            if not isinstance(config, dict) or config.setdefault("op", subject) != subject:
                raise ConfigError("parameters.config", f"expected a JSON object: a config of {subject}")
            run = self._operator_run(config, arrays)
            outputs = dict(flat_items(run.outputs))
            run = run._replace(outputs=chosen_tensors(outputs, wanted) or outputs)
        return run, asked.id, asked.in_json(run.outputs)

    def model_report(self, request: ModelRequest, targets: str, format_: str, title: str) -> bytes:
        answer = check_on_targets(request.file(), self._validator, targets, request.shapes)
        if format_ == "json":
            return msgspec.json.encode(answer)
        return written_report(title, with_hints(answer, request.file(), self._validator), format_).encode()

    def prepare_to_read(self) -> None:
        prepare_to_compile()

    def model_order(self, request: ModelRequest, target: str) -> ModelOrder:
        """Once the model is seen to load, so that a file which takes too much to read never reaches the worker."""
        with ThreadPoolExecutor(1) as pool:
            ids = pool.submit(request.ids)
            compiler = ModelCompiler(request.file(), self._validator, target, request.outputs)
            model = AnyShapeModel(compiler, request.shapes)
        (digest, model_id), matrix = ids.result(), self._validator.matrix
        if model.first and model.is_sized:
            check_graph(self._settings, model.first)
        source, own = repr((digest, target, *request.outputs)), pickle.dumps(matrix) if self._settings.matrix else None
        return ModelOrder(model_id, source, request.name, request.path, request.shapes, request.outputs, target, own)

    def fixed_model(self, file: ModelRequest, target: str, allow: bool, is_exact: bool) -> FixedModel:
        return fix_model(file.file(), self._validator, target, file.shapes, allow, is_exact)

    def graphs_to_compare(self, file: ModelRequest, fixed: bytes) -> bytes | Comparison:
        """Both as one pickle, or why they cannot be run. Raises TooLargeError."""
        if isinstance(graphs := graphs_to_compare(file.file(), fixed), Comparison):
            return graphs
        for graph in graphs:
            check_graph(self._settings, graph)
            check_run(self._settings, (*graph.inputs.values(), *graph.outputs.values()))
        return pickle.dumps(graphs, pickle.HIGHEST_PROTOCOL)

    def _json(self, text: bytes, field: str = "") -> Any:
        return decode_json(text, field, self._settings.max_json_depth)

    def _batch_result(self, config: object, suggestions: bool) -> bytes:
        try:
            return self._validator.validate_to_json(config, suggestions=suggestions)
        except ConfigError as error:
            failure = Finding("not-a-config", str(error), "/docs", error.field)
            outcome: Outcome = "unknown" if error.unknown else "refused"
            verdict = NotAConfig(SUPPORTED[outcome], "", "", {}, [failure], [], [], outcome, problem_of(error))
            return msgspec.json.encode(verdict)

    def _operator_run(self, config: Any, arrays: Mapping[str, Array]) -> Run:
        call, verdict, inputs = operator_run(self._validator, config, arrays)
        check_run(self._settings, (*call.inputs.values(), *call.outputs.values()), estimated_work(call))
        return Run(call, inputs, verdict.outputs, verdict.warnings)

    def _model_run(
        self, model: LoadedModel, stated: Mapping[str, Any], arrays: Mapping[str, Array], wanted: Sequence[str]
    ) -> Run:
        inputs = model_inputs(model.inputs, model.sizes, stated, arrays)
        given = {name: Tensor(model.inputs[name].dtype, array.shape) for name, array in inputs.items()}
        outputs = chosen_tensors(model.tensors, wanted) or model.outputs
        return Run(ModelCall(model.id, given, outputs), inputs, outputs)


@lru_cache(maxsize=1)
def _restored(pickled: bytes) -> Decoder:
    settings, matrix = pickle.loads(pickled)
    return Decoder(settings, Validator(matrix))
