"""Runs a matrix's generated C on the calls that generated.py gives to Python and C++."""

import re
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from opmatrix.generate.c.definitions import FOLDER, prefixed
from opmatrix.generate.c.function import CheckFunction, may_be_unset
from opmatrix.generate.c.header import header_source
from opmatrix.generate.c.vocabulary import Vocabulary
from opmatrix.matrix.model import InputOperand
from tests.generate.generated import QUICK, SANITIZERS, answers_of, load_module, python_answer, run

C_WARNINGS = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror"]
# The readers of the types that a header has only where an operator uses them.
_READERS = {
    "string": "static inline $string next_string(void) { const char *t = word(); return ($string){t, strlen(t)}; }",
    "strings": "READ_LIST(opmatrix_strings, $string, next_string)",
    "reals": "READ_LIST(opmatrix_reals, double, next_real)",
    "ints_list": "READ_LIST(opmatrix_ints_list, $ints, next_opmatrix_ints)",
    "tensors": "typedef $tensors inputs, outputs; READ_LIST(inputs, $tensor, next_input) "
    "READ_LIST(outputs, $tensor, next_output)",
    "choice": "static inline $choice next_choice(void) { const char *name = word(); int at = 0; "
    "while (strcmp(name, $choice_name(($choice)at))) ++at; return ($choice)at; }",
}


def compile_c(folder, header, source, flags=()):
    (folder / "support.h").write_text(header, encoding="utf-8")
    (folder / "main.c").write_text(f'#include "support.h"\n{source}', encoding="utf-8")
    run(["gcc", *C_WARNINGS, *flags, folder / "main.c", "-o", folder / "c_main"])
    return folder / "c_main"


def with_float_scales(calls):
    """C holds a scale in a float."""

    def rounded(value):
        if isinstance(value, list | tuple) and value and hasattr(value[0], "scale"):
            return [*map(rounded, value)]
        if getattr(value, "scale", None) is None:
            return value
        scale = np.float32(value.scale).tolist()
        return replace(value, scale=tuple(scale) if isinstance(scale, list) else scale)

    return [(op, {name: rounded(value) for name, value in arguments.items()}) for op, arguments in calls]


class GeneratedC:
    def __init__(self, matrix, target, folder, messages=True, items=16):
        self.matrix, self.messages, self.module = matrix, messages, load_module(matrix, target)
        header = header_source(matrix, target, messages=messages)
        names = Vocabulary(matrix, target, FOLDER / "platform.h", "opmatrix", messages)
        callers = [_caller(CheckFunction(operator, names), names) for operator in names.operators]
        readers = [text for name, text in _READERS.items() if re.search(rf"\}} opmatrix_{name};", header)]
        bits = "".join(f'!strcmp(name, "{name}") ? 1u << {at} : ' for name, at in names.capabilities.items())
        source = "\n".join(
            [
                *readers,
                f"static $capabilities capability(const char *name) {{ (void)name; return {bits}0; }}",
                "static bool dispatch(const char *op, $capabilities capabilities) {",
                *callers,
                "return false; }",
            ]
        )
        source = (Path(__file__).parent / "c_driver.h").read_text() + prefixed(source, "opmatrix")
        sizes = [f"-DOPMATRIX_MAX_ITEMS={items}", "-DOPMATRIX_MAX_FINDINGS=300", "-DOPMATRIX_MESSAGE_SIZE=20000"]
        self.program = compile_c(folder, header, source, [*SANITIZERS, *QUICK, *sizes, *["-DWITH_MESSAGES"] * messages])

    def answers(self, calls):
        return answers_of(self.program, self.matrix, calls)[0]

    def assert_same(self, calls):
        """Gives the rules that were broken, with "" for a supported call."""
        calls, rules = with_float_scales(calls), []
        for (op, arguments), answer in zip(calls, self.answers(calls), strict=True):
            result = self.module["VALIDATORS"][op](**arguments)
            if "out of memory" in answer:
                rules.append("out of memory")
                continue
            assert answer == python_answer(result, self.messages), (op, arguments)
            rules += [failure.rule for failure in result.failures] or [""]
        return rules


def _caller(check, names):
    operator, lines, arguments = check.operator, [], []
    for at, each in enumerate(operator.operands):
        is_input = isinstance(each, InputOperand)
        listed = f"$tensors t{at} = next_bool() ? next_{'in' if is_input else 'out'}puts() : ($tensors){{NULL, 0}};"
        lines.append(listed if each.variadic else f"const $tensor *t{at} = maybe_tensor({int(is_input)});")
        arguments.append(f"t{at}")
    if operator.attrs:
        lines.append(f"{check.attributes} attrs = ${operator.name}_defaults;")
        arguments.append("&attrs")
    for each in operator.attrs.values():
        reader = f"next_{'opmatrix_' * bool(each.type.item)}{names.type_name(each.type)}()"
        flag = f", attrs.{check.flag(each)} = true" * may_be_unset(each)
        lines.append(f"if (next_bool()) attrs.{check.member(each.name)} = {reader}{flag};")
    passed, puts = ", ".join([*arguments, "capabilities"]), []
    for each in operator.outputs:
        held = f"made.{check.member(each.name)}"
        listed = f"for (size_t at = 0; at < {held}.count; ++at) put_tensor(&{held}.items[at]);"
        puts.append(listed if each.variadic else f"put_tensor(&{held});")
    return f"""if (!strcmp(op, "{operator.name}")) {{
        {chr(10).join(lines)}
        static ${operator.name}_outputs made;
        const $rule rule = $examine_{operator.name}({passed}, &made, &report);
        if (put_findings(rule, $validate_{operator.name}({passed}))) {{\n{chr(10).join(puts)}\n}}
        return true;
    }}"""
