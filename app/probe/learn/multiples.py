"""The round values on which a guess is wrong if the library only wants a multiple, or a smaller one than guessed."""

from collections.abc import Iterator
from math import isqrt, lcm

from opmatrix.probe.knobs import Config, aspect
from opmatrix.probe.learn.clauses import Clause, is_worse, value_in
from opmatrix.probe.learn.induction import STEPS
from opmatrix.probe.learn.inquiry import Inquiry
from opmatrix.probe.learn.lines import Line


def round_configs(inquiry: Inquiry, clause: Clause, config: Config) -> Iterator[Config]:
    """Those near `config` that this clause alone holds against, with the smallest multiples first."""

    def is_open(each: Config) -> bool:
        return is_worse(clause.label, inquiry.expected(each, without=clause))

    doubted = [
        atom
        for atom in clause.atoms
        if atom.term.kind == "int" and (atom.test == "%" or (atom.test == "<=" and atom.value > 2))
    ]
    if not (doubted or inquiry.stated.moduli or any(a.test == "%" for each in inquiry.clauses for a in each.atoms)):
        return
    for knob in inquiry.knobs(config, numeric=True):
        if type(inquiry.value_of(config, knob)) is not int or aspect(knob) in ("rank", "count"):
            continue
        line = Line(inquiry, config, knob, is_open)
        before, after = (inquiry.facts(each or config) for each in (config, line.at(line.start + 1)))
        moved = [atom for atom in doubted if value_in(before, atom.term) != value_in(after, atom.term)]
        units = {lcm(line.step, each) for atom in moved if atom.test == "%" for each in _divisors(atom.value)}
        # Where another rule wants a multiple, few values are left, and a larger one may pass for anything.
        if line.step > 1 or any(atom.test == "<=" for atom in moved):
            units |= {line.step * each for each in STEPS}
        for unit in sorted(units):
            values = (unit * (line.value // unit + further) for further in range(3))
            near = (line.moved(config, value) for value in values if value)
            if found := next(
                (each for each in near if each and clause.holds(inquiry.facts(each)) and is_open(each)), None
            ):
                yield found


def _divisors(number: int) -> set[int]:
    small = [each for each in range(1, isqrt(number) + 1) if number % each == 0]
    return {*small, *(number // each for each in small)} - {number}
