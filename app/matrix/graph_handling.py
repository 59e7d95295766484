"""What a target in a dialect does with a whole model, beside running its nodes. docs/dialects.md defines each key."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

_Count = Annotated[int, Meta(ge=1)]


class _Keys(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Absorption(_Keys, frozen=True, omit_defaults=True):
    """A node that unpacks a constant of one of `types`, or of any. Its readers take its result as a constant.

    It is left to the fall-back if any of its readers is, or any node at all. `only_with` names, by OPERATOR/operand,
    another operand that must be unpacked from the same type, or else the result is no constant.
    """

    op: str
    types: tuple[str, ...] = ()
    leaves_with: Literal["reader", "node"] = "reader"
    only_with: dict[str, str] = {}


class Merge(_Keys, frozen=True, omit_defaults=True):
    """A node of one of `ops`, judged as if it read what `before` reads and wrote what `after` writes.

    `attrs` replace its own; "block_shape[0]" there is a value of a neighbour's constant operand. One that
    `keeps_tensors` is judged as it stands. Nodes that the target does not take as one are judged apart, as is one
    that states another value for any of `needs_attrs`.
    """

    ops: Annotated[tuple[str, ...], Meta(min_length=1)]
    before: str = ""
    after: str = ""
    through: tuple[str, ...] = ()
    attrs: dict[str, int | float | bool | str] = {}
    keeps_tensors: bool = False
    needs_attrs: dict[str, int | bool | str] = {}


class NodeRefusal(_Keys, frozen=True, omit_defaults=True):
    """It refuses or leaves a node of `ops` of which all that is stated here holds.

    `types` are those of its first input, and `after` is the operator of a node that is taken and writes that input.
    It is `past` the limits if one of those attributes exceeds its own. It `enlarges` an axis that is longer than 1 by
    over the first factor and at most the second. `joined_by` has operators, each with axes: its only reader is one of
    them, is taken, keeps its scale and lengthens one of those axes.
    """

    id: str
    ops: Annotated[tuple[str, ...], Meta(min_length=1)]
    because: str
    instead: str
    outcome: Literal["refused", "fallback"] = "refused"
    types: tuple[str, ...] = ()
    once_accepted: bool = False
    without_options: bool = False
    misaligned: bool = False
    attrs: dict[str, int | bool | str] = {}
    after: str = ""
    past: dict[str, int] = {}
    enlarges: tuple[int, int] | None = None
    joined_by: dict[str, tuple[int, ...]] = {}


class HostValues(_Keys, frozen=True, omit_defaults=True):
    """The results of `ops` lie on the CPU, and a node that reads only such values and small constants stays there."""

    ops: tuple[str, ...]
    small: int = 0
    unless_types: tuple[str, ...] = ()


class Partitions(_Keys, frozen=True, omit_defaults=True):
    """Of the partitions that it could run, it takes the `most` largest that have `least_nodes`."""

    most: _Count | None = None
    least_nodes: _Count = 1


class GraphHandling(_Keys, frozen=True, omit_defaults=True):
    """What a target in a dialect does with a whole model, beside running its nodes."""

    newest_ir_version: int | None = None
    drops_dead_nodes: bool = False
    folds_constants: bool | tuple[str, ...] = False
    never_folds: tuple[str, ...] = ()
    folds_shapes: tuple[str, ...] = ()
    absorbs: tuple[Absorption, ...] = ()
    merges: tuple[Merge, ...] = ()
    ignores_operands: dict[str, tuple[str, ...]] = {}
    fixes_shapes: dict[str, str] = {}
    partitions: Partitions | None = None
    dynamic_unless_constant: dict[str, tuple[str, ...]] = {}
    dynamic_if_varying: tuple[str, ...] = ()
    refuses_dynamic_tensors: bool = False
    refuses_variables: bool = False
    refuses_misplaced_scales: bool = False
    refuses_at_edges: tuple[str, ...] = ()
    refuses_nodes: tuple[NodeRefusal, ...] = ()
    despite_short_inputs: tuple[str, ...] = ()
    offers_to: str = ""
    needs_fallback: bool = False
    despite: tuple[str, ...] = ()
    fixes_varying: Literal["none", "first", "all"] = "none"
    keeps_on_host: HostValues | None = None

    @property
    def operators(self) -> list[str]:
        """All that it names."""
        folded = () if isinstance(self.folds_constants, bool) else self.folds_constants
        merged = (op for each in self.merges for op in (each.before, *each.ops, each.after, *each.through) if op)
        listed = *folded, *self.never_folds, *self.folds_shapes, *self.dynamic_unless_constant, *self.dynamic_if_varying
        on_host = self.keeps_on_host.ops if self.keeps_on_host else ()
        refused = (op for each in self.refuses_nodes for op in (*each.ops, each.after, *each.joined_by) if op)
        return [*listed, *merged, *on_host, *refused, *(each.op for each in self.absorbs)]

    def excused(self, op: str) -> set[str]:
        """The fall-back's rules that a node of `op` may break and still be taken."""
        return {rule for scope, _, rule in (each.rpartition("/") for each in self.despite) if scope in ("", op)}

    def folds(self, op: str) -> bool:
        listed = self.folds_constants
        return op not in self.never_folds and (listed if isinstance(listed, bool) else op in listed)
