"""Writes the checks of one operator as a C function, step by step as the schedule says."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from opmatrix.generate.c.definitions import OWN_NAME
from opmatrix.generate.c.expressions import OWN_NAMES, CRenderer, names_in
from opmatrix.generate.c.memory import TENSOR_CELLS, VIEW_CELLS, Cells, cells_taken
from opmatrix.generate.c.names import Names, comment_text, member_names, string_literal
from opmatrix.generate.c.vocabulary import Vocabulary
from opmatrix.matrix import english, tree
from opmatrix.matrix.facts import lists_zero_points
from opmatrix.matrix.model import Attribute, InputOperand, Operator, OutputOperand
from opmatrix.matrix.schedule import Alert, Check, Inference, rows_elsewhere
from opmatrix.validation.source import Lines, Precedence, StepWriter

# What the function and those that wrap it name, besides the matrix's own names.
_OWN_NAMES = (
    "attrs", "capabilities", "core", "detail", "memory", "needed", "operands", "outputs", "report", "result", "row",
    "takes", "types", "viewed",
)  # fmt: skip


def may_be_unset(attribute: Attribute) -> bool:
    """Such a one has a flag beside its value."""
    return attribute.optional or bool(attribute.default_when)


def attribute_summary(attribute: Attribute) -> str:
    default = "by default " * (attribute.default is not None) + english.attribute_default(attribute)
    return comment_text(f"Takes {english.attribute_values(attribute)}; {default}.")


def _if_all(conditions: Sequence[str]) -> str:
    return f"if ({' && '.join(conditions)})" if conditions else ""


class CheckFunction(StepWriter):
    """Defines `name(call, operands..., attrs, inferred outputs...)`, which gives the first broken rule.

    `attributes` names the struct of `attrs`, and `cells` bounds the memory that a call takes.
    """

    def __init__(self, operator: Operator, header: Vocabulary) -> None:
        super().__init__(operator, header.target, Lines(" {", "}"))
        self.operator, self._header = operator, header
        self.member = member_names(operator, header.prefix)
        self.local = local = Names([*OWN_NAMES, *_OWN_NAMES, f"validate_{operator.name}"], header.prefix)
        self.parameters = {
            local(each.name): header.declaration(_type_of(each), local(each.name)) for each in operator.operands
        }
        self._scope = {"call": "$call *call", **self.parameters}
        self._code = CRenderer(header, operator, local, self._scope)
        self.name, self.attributes = (header.name(f"{operator.name}_{part}", "op") for part in ("check", "attributes"))
        self._kept, self._passing, self._marks = Cells(), Cells(), itertools.count()
        self._define()
        self.cells = self._kept + self._passing

    def flag(self, attribute: Attribute) -> str:
        return self.member(f"has_{attribute.name}", "flag")

    def _define(self) -> None:
        operator, out = self._operator, self._out
        inferred = {
            self._code.inferred(each.name): f"$tensor{'s' * each.variadic} *{self._code.inferred(each.name)}"
            for each in operator.outputs
        }
        attrs = [f"const {self.attributes} *attrs"] * bool(operator.attrs)
        out.add_call(f"static inline $rule {self.name}(", [*self._scope.values(), *attrs, *inferred.values()], ") {")
        self._scope |= inferred
        with out.indented():
            self._read_operands()
            if operator.attrs:
                self._define_attributes()
                out.add(*["(void)attrs;"] * all(each.type == tree.BOOL for each in operator.attrs.values()))
                for attribute in operator.attrs.values():
                    self._read_attribute(attribute)
            out.add("if (call->broken != $OK) return call->broken;")
            values = dict(map(self._attribute_value, operator.attrs.values()))
            # The declarations come first in the text, but only the steps tell which of them are used.
            self._out = Lines(" {", "}")
            self._write_steps()
            with self._out.block("if (call->broken == $OK)" * self._may_warn()):
                self._write_warnings()
            used = names_in(str(self._out))
            out.add(*(declaration for name, declaration in values.items() if name in used))
            out.add(*(f"bool {self._known(fact)} = true;" for fact in self._tested))
            out.add(*str(self._out).splitlines(), "return call->broken;")
        self._header.add(f"{out}}}")

    def _may_warn(self) -> bool:
        rules_warn = any(isinstance(step, Check) and step.warns for step in self._steps)
        return rules_warn or any(self._target in fault.targets for fault in self._operator.warnings)

    def _define_attributes(self) -> None:
        out = Lines(" {", f"}} {self.attributes};")
        with out.block("typedef struct"):
            for each in self._operator.attrs.values():
                out.add(f"/** {attribute_summary(each)} */")
                out.add(f"{self._header.declaration(each.type, self.member(each.name))};")
                out.add(*[f"bool {self.flag(each)};"] * may_be_unset(each))
        self._header.add(str(out))

    def _call(self, function: str, arguments: Sequence[str], *texts: str, condition: str = "") -> None:
        """The texts are passed only where there are messages."""
        spelled = [string_literal(text) for text in texts if self._header.messages]
        self._out.add_call(
            f"if ({condition}) " * bool(condition) + f"${function}(", ["call", *arguments, *spelled], ");"
        )

    def _read_operands(self) -> None:
        operator, out = self._operator, self._out
        takes = {"EMPTY": "empty" in operator.sizes, "SYMBOLIC": operator.is_symbolic}
        takes["ZERO_POINTS"] = lists_zero_points(operator)
        out.add(f"const unsigned takes = {' | '.join(f'$TAKES_{name}' for name in takes if takes[name]) or 0};")
        for operand in operator.operands:
            name, is_input = self.local(operand.name), isinstance(operand, InputOperand)
            field = f"{'inputs' if is_input else 'outputs'}.{operand.name}"
            if operand.variadic:
                self._call("read_list", [name, str(is_input).lower(), "takes"], field)
                continue
            out.add(f"if (!{name}) {name} = &$absent;")
            present = f"$is_present({name})" if operand.optional and is_input else ""
            self._call("read_input" if is_input else "read_tensor", [name, "takes"], field, condition=present)
            if operand.name in operator.with_values:
                self._call("read_values", [name, "takes"], field, condition=present)
            if present:
                out.add(f"if (!{present}) {name} = &$absent;")

    def _read_attribute(self, attribute: Attribute) -> None:
        header, field = self._header, f"attrs.{attribute.name}"
        value, flag = f"attrs->{self.member(attribute.name)}", f"attrs->{self.flag(attribute)}"
        with self._out.block(f"if ({flag})" * may_be_unset(attribute)):
            if attribute.choices:
                options = " || ".join(f"{value} == {header.choices[choice]}" for choice in attribute.choices)
                self._call("expect", [options], field, f"one of {', '.join(attribute.choices)}")
            elif attribute.type != tree.BOOL:
                self._call(
                    f"{header.type_name(attribute.type)}_read", [value, str(attribute.bits == 64).lower()], field
                )
            if fields := attribute.fields:
                self._call("expect", [f"{value}.count == {len(fields)}"], field, f"[{', '.join(fields)}]")
            if attribute.type == tree.INT_LISTS:
                self._call("expect", [f"$are_pairs({value})"], field, "pairs")

    def _attribute_value(self, attribute: Attribute) -> tuple[str, str]:
        """The name that rules read it by, and its declaration."""
        header, name = self._header, self.local(attribute.name)
        value, flag = f"attrs->{self.member(attribute.name)}", f"attrs->{self.flag(attribute)}"
        if attribute.optional:
            self._scope[name] = f"const {header.c_type(attribute.type)} *{name}"
            return name, f"{self._scope[name]} = {flag} ? &{value} : NULL;"
        if attribute.default_when:
            cases = "".join(
                f"attrs->{self.member(by)} == {header.choices[choice]} ? {default!r} : "
                for by, choice, default in attribute.default_when
            )
            value = f"{flag} ? {value} : {cases}{attribute.default!r}"
        self._scope[name] = header.declaration(attribute.type, name)
        return name, f"const {self._scope[name]} = {value};"

    def _known(self, fact: str) -> str:
        return self.local(f"{fact.replace('.', '_')}_known", fact)

    def _lose(self, facts: Sequence[str]) -> list[str]:
        return [f"{self._known(fact)} = false;" for fact in facts if fact in self._tested]

    @contextmanager
    def _borrowing(self, cells: Cells) -> Iterator[None]:
        """Takes back the memory of the lists that are built within."""
        self._passing |= cells
        mark = self.local(f"mark{next(self._marks)}", "mark") if cells else ""
        self._out.add(*[f"const size_t {mark} = call->used;"] * bool(cells))
        yield
        self._out.add(*[f"call->used = {mark};"] * bool(cells))

    def _fail(
        self, code: CRenderer, rule: str, step: Check | Inference, seen: Sequence[tuple[str, tree.Type, str]]
    ) -> None:
        header, out = self._header, self._out
        outcome, advice = (step.outcome, step.advice and f" {step.advice}") if isinstance(step, Check) else ("", "")
        arguments = [header.rule(rule), header.outcome(outcome)]
        if isinstance(step, Check) and step.warns:
            self._call("warn", arguments, step.field, f"{step.sentence}.{advice}")
        else:
            self._call("fail", arguments, step.field, step.sentence)
            if header.messages:
                out.add(
                    *[f"{self._explanation(code, seen)};"] * bool(seen), f"$say(call, {string_literal(f'.{advice}')});"
                )
        out.add(*["call->undefined = false;"] * (isinstance(step, Inference) or step.partial))

    def _explanation(self, code: CRenderer, seen: Sequence[tuple[str, tree.Type, str]]) -> str:
        """Shows the values that a rule saw, unless anything was undefined."""
        values, shown = [], []
        for at, (label, type_, value) in enumerate(seen):
            name, before = self.local(f"seen{at}", "seen"), f"{', ' if at else '; '}{label} is "
            values.append(f"const {self._header.declaration(type_, name)} = {value};")
            shown += [f"$say(call, {string_literal(before)});", f"${self._header.type_name(type_)}_show(call, {name});"]
        return code.lifted("explain", "$COLD void", [*values, "if ($was_undefined(call)) return;", *shown])

    def _types(self) -> None:
        operator, header, out = self._operator, self._header, self._out
        operands, rows = operator.operands, operator.rows[self._target]
        names, count = [self.local(each.name) for each in operands], len(operands)
        stated = [
            f"$common_type({n})" if each.variadic else f"{n}->dtype" for n, each in zip(names, operands, strict=True)
        ]
        omittable = sum(1 << at for at, each in enumerate(operands) if isinstance(each, OutputOperand) or each.optional)
        wanted = [
            f"({self._code.presence(each.name)} ? {1 << at}u : 0u)"
            for at, each in enumerate(operands)
            if isinstance(each, OutputOperand) and each.optional
        ]
        own = self._rows([row.types for row in rows])
        out.add("", "/* types */")
        out.add_call("const $dtype types[] = {", stated, "};")
        arguments = [own, str(len(rows)), "types", str(count), f"{omittable:#x}u", " | ".join(wanted) or "0"]
        out.add_call("const $dtype *row = $find_row(", arguments, ");")
        table = self._table(own) if header.messages else ""
        with out.block("if (!row)"):
            if table:
                lists = [n if each.variadic else "{NULL, 0}" for n, each in zip(names, operands, strict=True)]
                if has_lists := any(each.variadic for each in operands):
                    out.add_call("const $tensors operands[] = {", lists, "};")
                out.add(f"$refuse_types(call, &{table}, types, {'operands' if has_lists else 'NULL'});")
            else:
                self._call("fail", ["$RULE_TYPES", "$NO_OUTCOME"])
            for at, name in enumerate(operator.columns):
                if at >= len(operator.inputs) and f"{name}.dtype" in self._tested:
                    out.add(f"{self._known(f'{name}.dtype')} = types[{at}] != $NO_TYPE && $is_listed(types[{at}]);")
        self._require_capabilities(own, table)

    def _rows(self, rows: Sequence[Sequence[str | None]]) -> str:
        return self._header.array("rows", "const $dtype", [", ".join(map(self._header.data_type, row)) for row in rows])

    def _table(self, own: str) -> str:
        operator, header = self._operator, self._header
        elsewhere = rows_elsewhere(header.matrix, operator, self._target)
        columns, notes = (
            header.array(hint, "const char *const", [*map(string_literal, texts)])
            for hint, texts in (("columns", operator.columns), ("notes", elsewhere.values()))
        )
        fields = [string_literal(operator.name), string_literal(self._target), columns, len(operator.columns), own]
        fields += [len(operator.rows[self._target]), self._rows([*elsewhere]), notes, len(elsewhere)]
        return header.shared("table", f"static const $table {OWN_NAME} = {{{', '.join(map(str, fields))}}};")

    def _require_capabilities(self, own: str, table: str) -> None:
        header, rows = self._header, self._operator.rows[self._target]
        groups = {needs: at for at, needs in enumerate(dict.fromkeys([(), *(row.requires for row in rows)]))}
        for needs, group in [*groups.items()][1:]:
            of_row = header.array("needs", "const uint16_t", [str(groups[row.requires]) for row in rows])
            numbers = [str(header.capability(name)) for name in needs]
            lacks = " || ".join(f"!$is_capable(call, {number})" for number in numbers)
            in_group = f"{of_row}[(row - {own}) / {len(self._operator.columns)}] == {group}"
            with self._out.block(f"if (row && {in_group} && ({lacks}))"):
                if table:
                    needed = header.array("capabilities", "const unsigned", numbers)
                    self._call("refuse_device", [f"&{table}", "row", needed, str(len(numbers))])
                else:
                    self._call("fail", ["$RULE_CAPABILITIES", "$NO_OUTCOME"])

    def _check(self, check: Check) -> None:
        out, subject = self._out, check.subject
        name = self._code.operand(subject.name, subject.variadic) if subject else ""
        each = self.local("tensor") if subject and subject.variadic else ""
        scope = self._scope | ({each: f"const $tensor *{each}"} if each else {})
        code = replace(self._code, scope=scope, subject=each or name, given=check.given)
        broken = f"{code(check.broken, Precedence.NOT)} || call->undefined" if check.partial else code(check.broken)
        seen = check.seen if self._header.messages else ()
        lose_if_silent = self._lose([fact for fact in check.guards if (fact,) != check.needs]) if check.needs else []
        conditions = [*map(self._code.presence, check.given)]
        out.add("", f"/* {check.rule.id} */")
        with out.block(_if_all(conditions) if lose_if_silent else ""):
            known = [*map(self._known, check.needs)]
            loop = f"for (size_t at = 0; at < {name}.count; ++at)" if each else ""
            with out.block(_if_all(known if lose_if_silent else conditions + known)), out.block(loop):
                out.add(*[f"{scope.get(each)} = &{name}.items[at];"] * bool(each))
                cells = cells_taken(check.broken, *(term for _, term in seen))
                with self._borrowing(cells), out.block(f"if ({broken})"):
                    self._fail(code, check.rule.id, check, [(label, term.type, code(term)) for label, term in seen])
                    # This ends the loop, where `break` would pass over the end of the borrowing.
                    out.add(*self._lose(check.guards), *[f"at = {name}.count;"] * bool(each))
            out.suite("else", lose_if_silent)

    def _infer(self, step: Inference) -> None:
        out, output = self._out, step.output
        out.add("", f"/* {step.id} */")
        with out.block(f"if ({self._code.presence(output.name)})" if output.optional else ""):
            self._complete(step)
        if output.optional:
            out.suite("else", [f"$complete({self._code.inferred(output.name)}, &$absent, $NO_TYPE, &$absent.shape);"])

    def _complete(self, step: Inference) -> None:
        out, output, symbolic = self._out, step.output, self._operator.is_symbolic
        name, inferred, shapes = self.local(output.name), self._code.inferred(output.name), "NULL"
        if step.shape or not symbolic:
            shape = self.local(f"{output.name}_shape", "inferred")
            is_inferred = self.local(f"{output.name}_is_inferred", "flag")
            out.add(
                f"$ints{'_list' * output.variadic} {shape} = {{NULL, 0}};", *[f"bool {is_inferred} = false;"] * symbolic
            )
            self._infer_shape(step, shape, [f"{is_inferred} = true;"] * symbolic)
            shapes = f"{is_inferred} ? &{shape} : NULL" if symbolic else f"&{shape}"
        column = self._operator.columns.index(output.name)
        dtype, kept = f"row ? row[{column}] : types[{column}]", self._kept_quantization(step)
        self._kept += cells_taken(step.shape) + Cells({1: (TENSOR_CELLS + 2 * VIEW_CELLS) * output.variadic})
        if output.variadic:
            out.add_call(
                f"*{inferred} = $complete_list(", ["call", name, dtype, shapes, *(kept or ["NULL", "-1"])], ");"
            )
            return
        out.add_call("$complete(", [inferred, name, dtype, shapes], ");")
        if kept:
            out.add_call("$keep_quantization(", [inferred, name, *kept], ");")

    def _infer_shape(self, step: Inference, shape: str, then: Sequence[str]) -> None:
        out, output, code, name = self._out, step.output, self._code, self.local(step.output.name)
        lose, type_ = self._lose([f"{output.name}.shape"]), tree.INT_LISTS if output.variadic else tree.INTS
        stated = self.local(f"{output.name}_stated", "inferred")
        declared = {each: self._header.declaration(type_, each) for each in (stated, shape)}
        inferable = f"if ({code(step.inferable)})" if step.inferable else ""
        with out.block(_if_all([*map(self._known, step.shape_needs)])), out.block(inferable):
            given = f"$given_shape{'s' * output.variadic}(call, {name})"
            out.add(f"{shape} = {code(step.shape) if step.shape else given};", *then)
            function = "$stated_shapes(call, " if output.variadic else "$stated_shape("
            out.add(f"const {declared[stated]} = {function}{name}, {shape});")
            with out.block(f"if (call->undefined || !{self._header.c_type(type_)}_equal({stated}, {shape}))"):
                out.add(f"if (call->undefined) {shape}.count = 0;")
                seen = [("the given shape", type_, stated), ("the inferred shape", type_, shape)]
                self._fail(replace(code, scope=self._scope | declared), step.id, step, seen)
                out.add(*lose)
        if step.shape_needs:
            out.suite("else", lose)

    def _kept_quantization(self, step: Inference) -> list[str]:
        """Finds the tensor and axis that an output's quantization comes from; gives the arguments that pass them."""
        out, name, keeps, code = self._out, step.output.name, step.keeps, self._code
        if keeps is None:
            return []
        source, axis = (self.local(f"{name}_{part}", "kept") for part in ("source", "axis"))
        chosen = (
            f"{code(keeps.when, Precedence.OR)} ? {code(keeps.source)} : NULL" if keeps.when else code(keeps.source)
        )
        out.add(f"const $tensor *{source} = NULL;", f"int64_t {axis} = -1;")
        needs = _if_all(["row", *map(self._known, step.quantization_needs)])
        with out.block(needs), self._borrowing(cells_taken(keeps.when, keeps.source, keeps.channel_axis)):
            out.add(f"{source} = {chosen};", f"if ($was_undefined(call)) {source} = NULL;")
            found = [f"{axis} = {code(keeps.channel_axis)};", f"if ($was_undefined(call)) {axis} = -1;"]
            out.suite(f"if ({source} && $lists_scales({source}))", found)
        out.suite("else", self._lose([f"{name}.quantization"]))
        return [source, axis]

    def _warn(self, alert: Alert) -> None:
        when = replace(self._code, given=alert.given)(alert.when)
        self._out.add("", f"/* {alert.id} */")
        conditions = [*map(self._code.presence, alert.given), f"$surely(call, {when})"]
        with self._borrowing(cells_taken(alert.when)), self._out.block(_if_all(conditions)):
            self._call("warn", [self._header.rule(alert.id), "$NO_OUTCOME"], "", alert.sentence)


def _type_of(operand: InputOperand | OutputOperand) -> tree.Type:
    return tree.TENSORS if operand.variadic else tree.TENSOR
