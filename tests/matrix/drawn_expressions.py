"""Seeded, well-typed expressions that use the whole rule language, and a matrix that shows their values."""

import random
import re

from opmatrix.matrix.document import MatrixError
from tests.matrix.small_matrices import loaded

# By type: the forms without parts, and then those with. `<int>` is a part; `<int+ints>` may use the loop's variable.
_FORMS = {
    "int": (
        "0; 1; -1; 2; -3; 100000; 4611686018427387904; n; n; pair.second; a.height; a.width_axis; maybe; wide",
        """<int> + <int>; <int> - <int>; <int> * <int>; <int> * <int> * <int>; <int> // <int>; <int> % <int>; -<int>;
        abs(<int>); min(<int>, <int>); max(<int>, <int>); sum(<ints>); product(<ints>); count(<ints>, <int>);
        index(<ints>, <int>); len(<ints>); len(<lists>); len(many); len(Float); <ints>[<int>]; <ints>[-1];
        slice_length(<int>, <int>, <int>, <int>); <int> if <bool> else <int>; <tensor>.rank; <tensor>.size;
        <tensor>.trimmed_rank; <tensor>.lowest; <tensor>.highest; <tensor>.scale_count; <tensor>.zero_point;
        <tensor>.bits; <tensor>.bytes; max(<ints>); min(<ints>); <int> ** (<int> % 70 - 2); <int> ** (<int> + 0);
        <int> << (<int> % 70 - 2); <int> << (<int> + 0); <int> & <int>; 2 ** 62; 1 << 62; -2 & 7;
        <tensor>.axis; sum(<int+int> for x in <ints> if <bool+int>); sum(<int+tensor> for x in many)""",
    ),
    "float": (
        "0.0; 0.5; -2.5; 1e300; real",
        """<float> + <int>; <float> - <float>; <float> * <float>; <int> / <int>; <float> / <float>; -<float>;
        <tensor>.scale; [<float>, <float>][<int>]; <float> if <bool> else <float>; abs(<float>); min(<float>, <int>);
        max(<float>, <float>); max(<floats>); min(<floats>); <floats>[<int>]; <float> ** <int>; <int> ** -2;
        <tensor>.least; <tensor>.greatest; <tensor>.channel_sum""",
    ),
    "bool": (
        "True; False; flag; present(b); present(maybe); present(graph); 'fp16' in capabilities",
        """not <bool>; <bool> and <bool>; <bool> or <bool>; <bool> == <bool>; <int> < <int> <= <int>; <int> != <int>;
        <float> >= <int>; <float> < <float>; <ints> == <ints>; <int> in <ints>; <int> not in [<int>, <int>];
        <dtype> in Float; <dtype> not in [<dtype>, F32]; <dtype> == <dtype>; mode == <choice>; <choice> in [<choice>];
        distinct(<ints>); broadcastable(<ints>, <ints>); same_quantization(<tensor>, <tensor>);
        <bool> if <bool> else <bool>; all([<bool>, <bool>]); [<bool+int> for x in <ints>][0];
        all(<bool+int> for x in <ints>); any(<bool+ints> for x in <lists> if <bool+ints>);
        all(<bool+tensor> for x in many if <bool+tensor>); any(<bool+dtype> for x in Float);
        <tensor>.constant; <tensor>.static; 'dot' not in capabilities; all(<bool+float> for x in <floats>);
        <floats> == <floats>; text == <string>; <string> in texts; text in [<string>, 'slow']; texts != ['a', 'b']""",
    ),
    "ints": (
        "[]; [1]; items; pair; a.shape",
        """[<int>, <int>]; <ints> + <ints>; <ints>[<int>:]; <ints>[:<int>]; <ints>[<int>:<int>]; range(<int> % 5);
        range(<int>)[:2]; broadcast(<ints>, <ints>); replace(<ints>, <int>, <int>); remove(<ints>, <int>);
        insert(<ints>, <int>, <int>); <lists>[<int>]; <ints> if <bool> else <ints>; <tensor>.shape; <tensor>.values;
        <tensor>.zero_points;         [<int+int> for x in <ints>]; [<int+int> for x in <ints> if <bool+int>]""",
    ),
    "floats": ("reals; a.scales", "<tensor>.scales; <floats>[<int>:]; [<float+float> for x in <floats>]; [<float>]"),
    "string": ("text; 'a'; 'fast'", "texts[<int>]"),
    "lists": ("pairs", "[<ints+int> for x in <ints>]; [<ints+tensor> for x in many]"),
    "tensor": ("a; b; many[0]", "many[<int>]"),
    "dtype": ("F32; U64; int4; to; a.dtype", "<tensor>.dtype; Float[<int>]"),
    "choice": ("mode; 'slow'; 'fast'", "['fast', 'slow'][<int>]"),
}
_OPERATOR = {
    "inputs": {
        "a": {"dims": ["height", "width"]},
        "b": {"optional": True, "decides_shape": True},
        "many": {"variadic": True},
    },
    "attrs": {
        "n": {"type": "int"},
        "maybe": {"type": "int", "optional": True},
        "real": {"type": "float"},
        "flag": {"type": "bool"},
        "mode": {"one_of": ["slow", "fast"]},
        "pair": {"fields": ["first", "second"]},
        "items": {"type": "ints"},
        "pairs": {"type": "pairs"},
        "wide": {"type": "int", "bits": 64},
        "reals": {"type": "floats", "default": [0.5]},
        "text": {"type": "string", "default": 'a"\\?é'},
        "texts": {"type": "strings", "default": ["a"]},
        "to": {"type": "dtype", "default": "float"},
        "graph": {"type": "opaque", "optional": True},
    },
    "types": [
        {"a": "All", "b": "same", "many": "same", "dst": "same", "extra": extra, "rest": "U8"}
        for extra in ("none", "BOOL")
    ],
    "example": {"shapes": {"a": [2, 3], "many": [[2], [1, 3]]}},
}
_MORE_OUTPUTS = {
    "extra": {"optional": True, "shape": "a.shape"},
    "rest": {"variadic": True, "shape": "[each.shape for each in many]"},
}


def expression(generator, kind, depth, leaves=None):
    """`leaves` adds, by type, the names that are in scope."""
    leaves = leaves or {}
    plain, compound = ([form.strip() for form in forms.split(";")] for forms in _FORMS[kind])
    if depth == 0 or generator.random() < 0.1:
        return generator.choice(leaves[kind] if kind in leaves and generator.random() < 0.6 else plain)

    def part(match):
        inner = {key: [name for name in names if name != "x" or not match[2]] for key, names in leaves.items()}
        inner = {key: names for key, names in inner.items() if names} | ({match[2]: ["x"]} if match[2] else {})
        return f"({expression(generator, match[1], depth - 1, inner)})"

    return re.sub(r"<([a-z]+)\+?([a-z]+)?>", part, generator.choice(compound))


def _drawn_operator(generator, rules):
    def drawn(kind, depth=2, **leaves):
        return expression(generator, kind, generator.randint(1, depth), leaves)

    kinds = generator.choices(["int", "int", "ints", "float", "floats", "bool", "lists", "dtype"], k=rules)
    keeps = {"of": drawn("tensor"), "when": drawn("bool"), "channel_axis": drawn("int")}
    # Each of these rules is always broken, so that its message shows the value of its `let`.
    shown = [
        f"len(v{at}) < 0" if kind == "lists" else f"[v{at} == v{at}][0] and False" for at, kind in enumerate(kinds)
    ]
    each = {"each": "tensors", "require": drawn("bool", tensor=["tensor"])}
    return _OPERATOR | {
        "let": {f"v{at}": drawn(kind, 3) for at, kind in enumerate(kinds)},
        "outputs": {"dst": {"shape": drawn("ints"), "keeps_quantization": keeps}} | _MORE_OUTPUTS,
        "rules": [
            *({"id": f"shows-{at}", "require": require} for at, require in enumerate(shown)),
            *(
                {"id": f"slow-{at}", "require": drawn("bool", 3), "outcome": "emulated"}
                for at in range(12 * (not rules))
            ),
            each | {"id": "each", "when": "flag", "guards": "tensor.shape"},
            each | {"id": "listed", "outcome": "composed", "because": "it is"},
            {"id": "open", "require": "a.channel_sum >= 0"},
            {"id": "unknown", "when": "flag", "require": drawn("bool", 3), "outcome": "unknown", "instead": "wait"},
            {"id": "optional", "when": "flag", "require": f"present(extra) or {drawn('bool', tensor=['extra'])}"},
            {
                "id": "late",
                "when": f"flag and ({drawn('bool')})",
                "require": drawn("bool", 3, tensor=["dst"], ints=["dst.shape"]),
            },
        ],
        "warnings": [{"id": "warns", "when": drawn("bool", tensor=["dst"]), "effect": "it shows"}],
    }


def drawn_matrix(seed, operators, rules, sizes=()):
    """Every other operator has no rule that is always broken, so that its outputs and warning are seen."""
    generator, drawn = random.Random(seed), {}
    while len(drawn) < operators:
        operator = _drawn_operator(generator, rules * (len(drawn) % 2))
        try:
            loaded({"format": 1, "type_sets": {"Float": ["F16", "F32"]}, "operators": {"op": operator}})
        except MatrixError as error:
            assert "loops" in error.problem, error
        else:
            drawn[f"op{len(drawn)}"] = operator
    return loaded({"format": 1, "sizes": sizes, "type_sets": {"Float": ["F16", "F32"]}, "operators": drawn})
