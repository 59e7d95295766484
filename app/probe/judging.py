"""Holds one answer against the matrix's verdict."""

from typing import Literal, NamedTuple, get_args

from opmatrix.probe.adapter import Answer, Fault
from opmatrix.probe.adapters.serving import CRASHES
from opmatrix.probe.knobs import Config
from opmatrix.probe.space import Space
from opmatrix.probe.values.exchange import wrong_values
from opmatrix.validation.verdict import Verdict

Kind = Literal["refused", "unclaimed", "outcome", "values", "crash", "hang", "junk"]
FAULTS = get_args(Fault)
# A matrix that has no data does not disagree, and an adapter that cannot tell says nothing.
Result = Kind | Literal["agreed", "unknown", "unanswered"]


class Judgement(NamedTuple):
    """`about` tells disagreements of one kind apart: the rules that were broken, or the two outcomes."""

    result: Result
    about: str = ""
    reason: str = ""
    is_claimed: bool = False

    @property
    def disagrees(self) -> bool:
        return self.result not in ("agreed", "unknown", "unanswered")

    def is_like(self, other: "Judgement") -> bool:
        return self[:2] == other[:2]


def judge(space: Space, config: Config, answer: Answer) -> Judgement:
    """A crash or a wrong value of which the matrix warns is no disagreement."""
    verdict = space.final_verdict(config)
    # The others are of rules. A delegate's verdict has those of its fall-back too.
    is_warned = any(not each.outcome for each in verdict.warnings)
    if answer.fault:
        is_known = answer.fault != "junk" and (is_warned or _states_refusal(space, config, verdict))
        return Judgement("agreed") if is_known else Judgement(answer.fault, "", answer.reason, bool(verdict))
    if answer.supported is None:
        return Judgement("unanswered", "", answer.reason)
    if verdict.supported is None or (not answer.supported and is_undecided(verdict)):
        return Judgement("unknown")
    if is_warned and answer.reason.startswith(CRASHES):
        return Judgement("agreed")
    if verdict.supported and not answer.supported:
        return Judgement("refused", "", answer.reason, True)
    if answer.supported and not verdict.supported:
        broken = {each.rule: each.message for each in space.verdict(config).failures or verdict.failures}
        broken = {"types": broken["types"]} if "types" in broken else broken
        return Judgement("unclaimed", ", ".join(broken), " ".join(broken.values()))
    if answer.outcome not in (None, verdict.outcome):
        return Judgement("outcome", f"{answer.outcome}, not {verdict.outcome}", answer.reason, bool(verdict))
    if verdict.supported and not is_warned and (mismatch := mismatch_in(space, config, answer)):
        return Judgement("values", "", mismatch, True)
    return Judgement("agreed", is_claimed=bool(verdict))


def is_undecided(verdict: Verdict) -> bool:
    """Whether it is supported only if a rule holds that reads what the config does not state, such as weights."""
    return bool(verdict) and any(each.outcome == "undecided" for each in verdict.warnings)


def mismatch_in(space: Space, config: Config, answer: Answer) -> str | None:
    """What is wrong with the values, if anything. None where they were not compared."""
    if answer.outputs is None or not space.has_data(config):
        return answer.mismatch
    return answer.mismatch or wrong_values(space, config, answer.outputs) or ""


def _states_refusal(space: Space, config: Config, verdict: Verdict) -> bool:
    """Whether the matrix says that the config does not run, where otherwise it says that validate() turns it down."""
    if verdict.outcome != "refused":
        return False
    broken = {each.rule for each in verdict.failures}
    declined = (row.types for row in space.operator.declined.get(space.target, ()))
    is_stated = any(rule.id in broken and (rule.outcome or rule.because) for rule in space.operator.rules)
    return space.is_dialect or is_stated or space.types_of(config) in declined
