"""Writes one validate_<operator>() in C++, step by step as the schedule says."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from opmatrix.generate.cpp_expressions import CppRenderer, cpp_value, prelude_functions
from opmatrix.generate.cpp_names import HeaderNames, Names, string_literal
from opmatrix.matrix import tree
from opmatrix.matrix.model import Attribute, InputOperand, Operator, OutputOperand
from opmatrix.matrix.operands import axis_names
from opmatrix.matrix.schedule import Alert, Check, Inference
from opmatrix.validation.source import Lines, Precedence, StepWriter

# What a function's body, or the result that holds its outputs, names besides the prelude's functions.
_OWN_NAMES = ("attrs", "capabilities", "check", "detail", "failures", "result", "row", "std", "supported", "warnings")


def public_names(operator: Operator) -> dict[str, str]:
    """What a caller sees of each operand and attribute: its name, with a `_` if that is reserved."""
    local = _local_names(operator)
    return {name: local(name) for name in (*operator.columns, *operator.attrs)}


def _local_names(operator: Operator) -> Names:
    local = Names([*_OWN_NAMES, *prelude_functions(), f"validate_{operator.name}"])
    for name in (*operator.columns, *operator.attrs):
        local(name)
    return local


def is_held_as_optional(attribute: Attribute) -> bool:
    """A required attribute is, too, so that one that was never set is noticed."""
    return attribute.default is None or bool(attribute.default_when)


def _if_all(conditions: Sequence[str]) -> str:
    return f"if ({' && '.join(conditions)})" if conditions else ""


class FunctionWriter(StepWriter):
    def __init__(self, operator: Operator, target: str, header: HeaderNames) -> None:
        super().__init__(operator, target, Lines(" {", "}"))
        self._header, self._local = header, _local_names(operator)
        self._title = header.titles[operator.name]
        self._code = CppRenderer(
            header, self._local, [output.name for output in operator.outputs], sizes=operator.sizes
        )

    def source(self) -> str:
        self._write_steps()
        self._write_warnings()
        # The declarations come first in the text, but only now is it known which ones the steps use.
        steps, self._out = self._out, Lines(" {", "}")
        self._out.add_call(f"inline {self._title}Result validate_{self._operator.name}(", self._parameters(), ") {")
        with self._out.indented():
            self._out.add("using namespace detail;", f"{self._title}Result result;")
            self._restore_axes()
            self._out.add(f"Checker check(k{self._title}Table, result);")
            self._read_arguments()
            self._out.add("", *self._attribute_values(), *self._code.definitions.values())
            self._out.add(*(f"bool {self._known(fact)} = true;" for fact in self._tested))
            self._out.add(*str(steps).splitlines(), "return result;")
        return f"{self._out}}}\n"

    def _parameters(self) -> list[str]:
        operator = self._operator
        # Each is a declaration, and the default that it has if all later ones have theirs.
        parameters: list[tuple[str, str]] = []
        for each in operator.operands:
            kind = "Tensor" if isinstance(each, InputOperand) else "Output"
            declared = f"const {f'List<{kind}>' if each.variadic else kind}& {self._local(each.name)}"
            parameters.append((declared, "{}" if isinstance(each, OutputOperand) or each.optional else ""))
        if operator.attrs:
            required = any(each.required for each in operator.attrs.values())
            unread = "[[maybe_unused]] " * all(each.type == tree.BOOL for each in operator.attrs.values())
            parameters.append((f"{unread}const {self._title}Attributes& attrs", "" if required else "{}"))
        parameters.append(("const Capabilities& capabilities", "Capabilities::all()"))
        last = max((at for at, (_, default) in enumerate(parameters) if not default), default=-1)
        return [f"{each} = {default}" if at > last else each for at, (each, default) in enumerate(parameters)]

    def _restore_axes(self) -> None:
        operator = self._operator
        arguments, lacking = {name: self._local(name) for name in operator.columns}, []
        for each in operator.inputs:
            if each.dims or each.variadic:
                name = arguments[each.name]
                ranked = f"{name}, {len(axis_names(each.dims)) if each.dims else f'greatest_rank({name})'}"
                lacking.append(f"lacks_axes({ranked})")
                arguments[each.name] = f"restored({ranked})"
        if lacking:
            with self._out.block(f"if ({' || '.join(lacking)})"):
                passed = [*arguments.values(), *["attrs"] * bool(operator.attrs), "capabilities"]
                self._out.add_call(f"result = validate_{operator.name}(", passed, ");")
                self._out.add("return result;")

    def _read_arguments(self) -> None:
        out = self._out
        for operand in self._operator.operands:
            name = self._local(operand.name)
            field = f'"{"inputs" if isinstance(operand, InputOperand) else "outputs"}.{operand.name}"'
            if isinstance(operand, InputOperand) and operand.variadic:
                out.add(f'check.expect(!{name}.empty(), {field}, "at least one tensor");')
            out.add(f"if (present({name})) " * operand.optional + f"check.read({field}, {name});")
            if operand.name in self._operator.with_values:
                out.add(f"check.read_values({field}, {name});")
        for attribute in self._operator.attrs.values():
            self._read_attribute(attribute)
        out.add("if (!result) return result;")

    def _read_attribute(self, attribute: Attribute) -> None:
        out, member, field = self._out, f"attrs.{self._local(attribute.name)}", f'"attrs.{attribute.name}"'
        held = is_held_as_optional(attribute)
        value = f"*{member}" if held else member
        expectations = {}
        if attribute.choices:
            options = ", ".join(map(self._header.choice, attribute.choices))
            expectations[f"is_one_of({value}, {options})"] = f"one of {', '.join(attribute.choices)}"
        if attribute.fields:
            size = f"{member}{'->' if held else '.'}size()"
            expectations[f"{size} == {len(attribute.fields)}"] = f"[{', '.join(attribute.fields)}]"
        if attribute.type == tree.INT_LISTS:
            expectations[f"all_of({value}, [](const Ints& each) {{ return each.size() == 2; }})"] = "pairs"
        if attribute.required:
            out.add(f'check.expect(present({member}), {field}, "a value");')
        if attribute.type != tree.BOOL:
            with out.block(f"if ({member})" * held):
                if not attribute.choices:
                    out.add(f"check.read{'_wide' * (attribute.bits == 64)}({field}, {value});")
                for condition, expected in expectations.items():
                    out.add_call("check.expect(", [condition, field, string_literal(expected)], ");")

    def _attribute_values(self) -> Iterator[str]:
        for attribute in self._operator.attrs.values():
            if attribute.name in self._code.used:
                value = f"attrs.{(name := self._local(attribute.name))}"
                if attribute.default_when:
                    cases = "".join(
                        f"attrs.{self._local(by)} == {self._header.choice(choice)} ? {default!r} : "
                        for by, choice, default in attribute.default_when
                    )
                    value += f".value_or({cases}{cpp_value(attribute.default, self._header)})"
                yield f"const auto& {name} = {'*' * attribute.required}{value};"

    def _known(self, fact: str) -> str:
        return self._local(f"{fact.replace('.', '_')}_known", fact)

    def _lose(self, facts: Sequence[str]) -> list[str]:
        return [f"{self._known(fact)} = false;" for fact in facts if fact in self._tested]

    def _fail(self, rule: str, step: Check | Inference, seen: Sequence[tuple[str, str]]) -> None:
        advice = f" {step.advice}" if isinstance(step, Check) and step.advice else ""
        if isinstance(step, Check) and step.warns:
            texts = (rule, f"{step.sentence}.{advice}", step.field, step.outcome)
            self._out.add_call("result.warnings.push_back({", [*map(string_literal, texts)], "});")
            self._out.add(*["check.undefined = false;"] * step.partial)
            return
        values = [f"{string_literal(label)}, {value}" for label, value in seen]
        self._out.add_call("check.fail(", [*map(string_literal, (rule, step.field, step.sentence)), *values], ");")
        if isinstance(step, Check) and (step.outcome or advice):
            self._out.add_call("check.advise(", [*map(string_literal, (step.outcome, advice))], ");")

    def _types(self) -> None:
        operands = self._operator.operands
        omittable = "".join(str(int(isinstance(each, OutputOperand) or each.optional)) for each in reversed(operands))
        arguments = [f"0b{omittable}", "capabilities", *(self._local(each.name) for each in operands)]
        self._out.add("", "// types")
        self._out.add_call("const Row* row = check.find_row(", arguments, ");")
        for name in (output.name for output in self._operator.outputs):
            if f"{name}.dtype" in self._tested:
                self._out.add(f"{self._known(f'{name}.dtype')} = row || states_one_type({self._local(name)});")

    def _check(self, check: Check) -> None:
        out, subject = self._out, check.subject
        name = self._code.operand(subject.name) if subject else ""
        each = self._local("tensor") if subject and subject.variadic else ""
        code = replace(self._code, subject=each or name, given=check.given)
        broken = f"{code(check.broken, Precedence.NOT)} || check.undefined" if check.partial else code(check.broken)
        unused = "[[maybe_unused]] " * (tree.EACH_TENSOR not in tree.walk(check.broken))
        lose_if_silent = self._lose([fact for fact in check.guards if (fact,) != check.needs]) if check.needs else []
        conditions = ["result"] * check.warns + [*map(self._code.presence, check.given)]
        out.add("", f"// {check.rule.id}")
        with out.block(_if_all(conditions) if lose_if_silent else ""):
            known = [*map(self._known, check.needs)]
            loop = f"for ({unused}const Tensor& {each} : {name})" if each else ""
            outer = _if_all(known if lose_if_silent else conditions + known)
            with out.block(outer), out.block(loop), out.block(f"if ({broken})"):
                self._fail(check.rule.id, check, [(label, code(term)) for label, term in check.seen])
                out.add(*self._lose(check.guards), *["break;"] * bool(each))
            out.suite("else", lose_if_silent)

    def _infer(self, step: Inference) -> None:
        self._out.add("", f"// {step.id}")
        with self._out.block(f"if ({self._code.presence(step.output.name)})" if step.output.optional else ""):
            self._complete(step)

    def _complete(self, step: Inference) -> None:
        out, output, code, symbolic = self._out, step.output, self._code, self._operator.is_symbolic
        name, completed = self._local(output.name), code.operand(output.name)
        shape = self._local(f"{output.name}_shapes", "inferred") if output.variadic else f"{completed}.shape"
        is_inferred = self._local(f"{output.name}_is_inferred", "flag")
        if step.shape or not symbolic:
            out.add(*[f"List<Shape> {shape};"] * output.variadic, *[f"bool {is_inferred} = false;"] * symbolic)
            self._infer_shape(step, shape, [f"{is_inferred} = true;"] * symbolic)
        dtype = f"row ? row->types[{self._operator.columns.index(output.name)}] : stated_type({name})"
        kept = self._kept_quantization(step)
        if step.shape or not symbolic:
            start = f"if ({is_inferred}) " * symbolic + "complete("
            out.add_call(start, [completed, *[shape] * output.variadic, name, dtype, *kept], ");")
        if symbolic:
            out.add_call("else " * bool(step.shape) + "complete_as_stated(", [completed, name, dtype, *kept], ");")

    def _infer_shape(self, step: Inference, shape: str, then: Sequence[str]) -> None:
        out, output, code, name = self._out, step.output, self._code, self._local(step.output.name)
        stated, lose = f"stated_shape({name}, {shape})", self._lose([f"{output.name}.shape"])
        given = f"check.given({name}.shape)"
        if output.variadic:
            given = f"collect({name}, [&](const Output& output_) {{ return check.given(output_.shape); }})"
        inferable = f"if ({code(step.inferable)})" if step.inferable else ""
        with out.block(_if_all([*map(self._known, step.shape_needs)])), out.block(inferable):
            out.add(f"{shape} = {code(step.shape) if step.shape else given};", *then)
            with out.block(f"if (check.undefined || {stated} != {shape})"):
                out.add(f"if (check.undefined) {shape}.clear();")
                self._fail(step.id, step, [("the given shape", stated), ("the inferred shape", shape)])
                out.add(*lose)
        if step.shape_needs:
            out.suite("else", lose)

    def _kept_quantization(self, step: Inference) -> list[str]:
        """Finds the tensor and axis that an output's quantization comes from; gives the arguments that pass them."""
        out, name, keeps, code = self._out, step.output.name, step.keeps, self._code
        if keeps is None:
            return []
        source, axis = (self._local(f"{name}_{part}", "kept") for part in ("source", "axis"))
        chosen = f"&{code(keeps.source)}"
        if keeps.when:
            chosen = f"{code(keeps.when, Precedence.OR)} ? {chosen} : nullptr"
        out.add(f"const Tensor* {source} = nullptr;", f"Int {axis} = -1;")
        with out.block(_if_all(["row", *map(self._known, step.quantization_needs)])):
            out.add(f"{source} = check.or_else<const Tensor*>({chosen}, nullptr);")
            found = f"{axis} = check.or_else<Int>({code(keeps.channel_axis)}, -1);"
            out.suite(f"if ({source} && {source}->scale.is_list())", [found])
        out.suite("else", self._lose([f"{name}.quantization"]))
        return [source, axis]

    def _warn(self, alert: Alert) -> None:
        when = replace(self._code, given=alert.given)(alert.when)
        present = [*map(self._code.presence, alert.given)]
        self._out.add("", f"// {alert.id}")
        with self._out.block(_if_all(["result", *present, f"check.or_else<bool>({when}, false)"])):
            self._out.add_call("result.warnings.push_back({", [*map(string_literal, (alert.id, alert.sentence))], "});")
