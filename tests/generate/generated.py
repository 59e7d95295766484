"""Runs a matrix's generated C++ and generated Python on the same calls."""

import subprocess
from dataclasses import replace
from pathlib import Path

from opmatrix.generate.c.names import member_names
from opmatrix.generate.cpp import CppNames, header_source
from opmatrix.matrix.model import InputOperand
from opmatrix.matrix.tree import VALUE_FACTS
from opmatrix.validation.config import ConfigReader, DataTypeNames
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.python import module_source

WARNINGS = ["-std=c++14", "-Wall", "-Wextra", "-pedantic", "-Weffc++", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
# The same checks, as calls and traps in place of inline code with messages, build in two thirds of the time.
QUICK = ["--param=asan-instrumentation-with-call-threshold=0", "-fsanitize-undefined-trap-on-error", "-fno-exceptions"]


def run(command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[:4000] + done.stdout[-1000:]
    return done.stdout


def compile_program(folder, header, source, flags=SANITIZERS):
    (folder / "support.hpp").write_text(header, encoding="utf-8")
    (folder / "main.cpp").write_text(f'#include "support.hpp"\n{source}', encoding="utf-8")
    run(["g++", *WARNINGS, *flags, folder / "main.cpp", "-o", folder / "main"])
    return folder / "main"


def with_only(matrix, *ops):
    return replace(matrix, operators={op: matrix.operators[op] for op in ops})


def load_module(matrix, target):
    module = {"__name__": "support"}
    exec(module_source(matrix, target), module)
    return module


def calls_of(matrix, configs):
    """The operator and keyword arguments of each config that is well formed."""
    names = DataTypeNames(matrix.data_types)
    readers = {op: ConfigReader(matrix, matrix.operators[op], names) for op in {config["op"] for config in configs}}
    calls = []
    for config in configs:
        try:
            calls.append((config["op"], readers[config["op"]].read(config)))
        except ConfigError:
            continue
    return calls


def answers_of(program, matrix, calls):
    words = "\n".join(" ".join(_call_words(matrix.operators[op], arguments)) for op, arguments in calls)
    lines = [line.split("\x1f")[:-1] for line in run([program], words).split("\x1e")[:-1]]
    return [line[1:] for line in lines], [int(line[0]) for line in lines]


class BothLanguages:
    """An answer is a flat list of texts: failures, warnings and, if there are no failures, outputs."""

    def __init__(self, matrix, target, folder, flags=(*SANITIZERS, *QUICK)):
        self.matrix, self.module = matrix, load_module(matrix, target)
        operators = [operator for operator in matrix.operators.values() if target in operator.rows]
        titles = CppNames(matrix).titles
        source = (Path(__file__).parent / "cpp_driver.hpp").read_text()
        source += "".join(_caller(operator, titles[operator.name]) for operator in operators)
        source += "bool driver::dispatch(const std::string& op, const Capabilities& capabilities) {\n"
        source += "".join(f'if (op == "{o.name}") return call_{o.name}(capabilities), true;\n' for o in operators)
        self.program = compile_program(folder, header_source(matrix, target), source + "return false;\n}\n", flags)

    def python(self, calls):
        return [python_answer(self.module["VALIDATORS"][op](**arguments)) for op, arguments in calls]

    def cpp(self, calls):
        """The answers, and the number of allocations that each took."""
        return answers_of(self.program, self.matrix, calls)

    def assert_same(self, calls):
        """Gives the rules that were broken, with "" for a supported call."""
        answers, allocations = self.cpp(calls)
        rules = []
        for call, ours, theirs, allocated in zip(calls, self.python(calls), answers, allocations, strict=True):
            assert theirs == ours, call
            failures = self.module["VALIDATORS"][call[0]](**call[1]).failures
            assert failures or allocated == 0, call
            rules += [failure.rule for failure in failures] or [""]
        return rules


def _caller(operator, title):
    names, lines = member_names(operator, "opmatrix"), []
    for at, operand in enumerate(operator.operands):
        kind = "Tensor" if isinstance(operand, InputOperand) else "Output"
        lines.append(f"{f'List<{kind}>' if operand.variadic else kind} t{at}; maybe(t{at});")
    arguments = [f"t{at}" for at in range(len(operator.operands))]
    if operator.attrs:
        lines += [f"{title}Attributes attrs;", *(f"maybe(attrs.{names(name)});" for name in operator.attrs)]
        arguments.append("attrs")
    outputs = ", ".join(f"put(result.{names(output.name)})" for output in operator.outputs)
    return f"""namespace driver {{ void call_{operator.name}(const Capabilities& capabilities) {{
        {" ".join(lines)}
        const long before = allocations;
        const auto result = validate_{operator.name}({", ".join(arguments)}, capabilities);
        if (put(result, allocations - before)) {outputs};
    }} }}\n"""


def _call_words(operator, arguments):
    yield from _maybe(arguments.get("capabilities"))
    yield operator.name
    for name in (*operator.columns, *operator.attrs):
        yield from _maybe(arguments.get(name))


def _maybe(value):
    return ["0"] if value is None else ["1", *_words(value)]


def _words(value):
    if hasattr(value, "dtype"):
        values = []
        if hasattr(value, "data"):
            facts = (word for fact in VALUE_FACTS for word in _maybe(getattr(value, fact)))
            values = [*_words(value.data or ()), *_words(value.constant), *facts]
        one, several = (None, value.zero_point) if isinstance(value.zero_point, tuple) else (value.zero_point, ())
        scales = [*_words(isinstance(value.scale, tuple)), *_words(_scales(value))]
        stated = [*_maybe(value.shape), *scales, *_maybe(one), *_words(several), *_maybe(value.axis)]
        return [value.dtype or "-", *stated, *values]
    if isinstance(value, list | tuple):
        return [str(len(value)), *(word for item in value for word in _words(item))]
    return [str(int(value) if isinstance(value, bool) else value)]


def _scales(tensor):
    return tensor.scale if isinstance(tensor.scale, tuple) else (tensor.scale,) * (tensor.scale is not None)


def python_answer(result, messages=True):
    findings = (each if messages else (each.rule, each.outcome) for each in (*result.failures, *result.warnings))
    texts = [text for finding in findings for text in finding]
    for output in result.outputs.values():
        for tensor in output if isinstance(output, list) else [output]:
            scales = [f"{scale:.17g}" for scale in _scales(tensor)]
            zero_points = tensor.zero_point if isinstance(tensor.zero_point, tuple) else [tensor.zero_point or 0]
            shape = "?" if tensor.shape is None else tensor.shape
            parts = [tensor.dtype, *shape, "/", *scales, "/", *zero_points, tensor.axis or 0]
            texts.append(" ".join(map(str, parts)))
    return texts
