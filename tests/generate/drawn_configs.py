"""Seeded configs for any operator: near its example or not, and with numbers at the edges of their ranges."""

import copy
import random

from opmatrix.matrix import tree
from opmatrix.matrix.facts import lists_zero_points

EDGES = (2**31 - 1, 2**31 - 2, 2**30, 2**24, 65536, 46341)


def drawn_configs(matrix, target, count, seed=0):
    draw = _Draw(matrix, random.Random(seed))
    operators = [operator for operator in matrix.operators.values() if operator.rows.get(target)]
    return [draw.config(operator, target) for operator in operators for _ in range(count)]


class _Draw:
    def __init__(self, matrix, generator):
        self.matrix, self.random, self.noise, self.operator = matrix, generator, 0, None

    def odd(self):
        return self.random.random() < self.noise

    def size(self):
        if "empty" in self.operator.sizes and self.random.random() < 0.1:
            return 0
        return self.random.choice(EDGES) if self.random.random() < 0.2 else self.random.choice((1, 1, 2, 3, 4, 6))

    def integer(self):
        return self.random.choice((self.size(), self.size(), 0, 1, -1, -self.size(), -(2**31)))

    def shape(self, near):
        if near is None or self.odd():
            return [self.size() for _ in range(self.random.choice((0, 1, 1, 2, 2, 3, 4, 4, 5, 7)))]
        return [self.size() if self.odd() else size for size in near]

    def tensor(self, dtype, near):
        dtype = self.random.choice(list(self.matrix.data_types)) if dtype is None or self.odd() else dtype
        tensor, kind = {"dtype": dtype, "shape": self.shape(near)}, self.matrix.data_types[dtype].quantization
        if self.odd():
            kind = self.random.choice(("none", "asymmetric", "per_channel"))
        if kind == "per_channel" and tensor["shape"]:
            axis = self.random.randrange(len(tensor["shape"]))
            tensor |= {"scale": [0.05] * min(tensor["shape"][axis], 7), "axis": axis}
        elif kind != "none":
            tensor["scale"] = self.random.choice((0.5, 0.5, 0.0078125, 0.00390625, 1e-30, 0.1))
        if kind == "asymmetric":
            tensor["zero_point"] = self.integer() if self.odd() else self.random.choice((0, 0, 3, 128))
        if isinstance(tensor.get("scale"), list) and lists_zero_points(self.operator):
            tensor["zero_point"] = [self.random.choice((0, 3)) for _ in tensor["scale"]]
        if self.operator.is_symbolic and self.odd():
            tensor["shape"] = None
        return tensor

    def input(self, operand, dtype, near):
        if operand.variadic:
            shapes = near * self.random.choice((1, 1, 3)) if near else [None] * self.random.randint(1, 3)
            return [self.tensor(dtype, shape) for shape in shapes]
        tensor = self.tensor(dtype, near)
        if self.random.random() < 0.5:
            tensor |= {"constant": True, "least": self.integer(), "greatest": 0.5, "channel_sum": self.size()}
        if operand.decides_shape and not self.odd():
            data = [self.integer(), self.size()]
            tensor |= {"shape": [2], "data": data, "scale": None, "zero_point": None, "axis": None}
        return tensor

    def output(self, dtype):
        stated = self.tensor(dtype, None)
        if not self.odd():
            del stated["shape"]
        return {key: value for key, value in stated.items() if self.random.random() < 0.7}

    def attribute(self, attribute):
        length = len(attribute.fields) or self.random.choice((0, 1, 2, 2, 3, 4, 6))
        number = self.random.choice((self.integer, self.size))
        if attribute.choices:
            return self.random.choice(attribute.choices)
        return {
            tree.INT: number() * self.random.choice((1, 2**32 - 1) if attribute.bits == 64 else (1,)),
            tree.FLOATS: [self.random.choice((0.0, -0.0, -1.5, 3e38)) for _ in range(length)],
            tree.STRING: self.random.choice(("a", "fast", "b")),
            tree.STRINGS: ["a", "b", "slow"][:length],
            tree.DTYPE: self.random.choice(list(self.matrix.data_types)),
            tree.OPAQUE: "anything",
            tree.FLOAT: self.random.choice((0.0, 1.0, -1.5, 0.1, 3e38, 1e-300)),
            tree.BOOL: self.random.random() < 0.5,
            tree.INTS: [number() for _ in range(length)],
            tree.INT_LISTS: [[number(), number()] for _ in range(length)],
        }[attribute.type]

    def config(self, operator, target):
        self.noise, self.operator = self.random.choice((0.02, 0.1, 0.3)), operator
        row = dict(zip(operator.columns, self.random.choice(operator.rows[target]).types, strict=True))
        shapes, attrs = (operator.example.shapes, operator.example.attrs) if operator.example else ({}, {})
        inputs = {
            each.name: self.input(each, row[each.name], shapes.get(each.name))
            for each in operator.inputs
            if not each.optional or self.random.random() < 0.5
        }
        outputs = {
            each.name: [self.output(row[each.name]) for _ in range(self.random.choice((0, 2, 2, 3)))]
            if each.variadic
            else self.output(row[each.name])
            for each in operator.outputs
            if not each.optional or self.random.random() < 0.5
        }
        attrs = copy.deepcopy(attrs)
        for name, attribute in operator.attrs.items():
            if (attribute.required and name not in attrs) or self.random.random() < 0.2 + self.noise:
                attrs[name] = self.attribute(attribute)
        config = {"op": operator.name, "target": target, "inputs": inputs, "outputs": outputs, "attrs": attrs}
        return config | ({"capabilities": self.random.choice(([], ["fp16"], ["dot"]))} if self.odd() else {})
