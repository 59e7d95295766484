import numpy as np
import pytest
from hypothesis import event
from hypothesis import strategies as st

from opmatrix.kernels.work import estimated_work
from opmatrix.probe.values.comparison import compare
from opmatrix.probe.values.patterns import Values, among, exactly, nonzero, spread, uniform
from opmatrix.reference import reference
from opmatrix.validation.errors import ConfigError, UnsupportedError
from tests.kernels.drawn_configs import configs
from tests.runtime.guarded_buffers import guarded_buffers
from tests.sampling import given_in_two_parts

# The references hold whole tensors in float64.
MOST_WORK = 20_000_000


def drawn_inputs(call, seed):
    """Any values, but for indices out of range, divisions by zero and results that F32 cannot get right."""
    special = {"variance": Values(uniform(0.3, 4))}
    if "indices" in call.inputs:
        shape = call.inputs["src"].shape
        special["indices"] = Values(among(*range(shape[call.attrs["axis"]] if "axis" in call.attrs else min(shape))))
    elif "block_shape" in call.inputs:
        special["block_shape"] = Values(exactly(*call.inputs["block_shape"].data))
    elif call.attrs.get("kind") == "prod":
        special["src"] = Values(among(-1, 1) if call.inputs["src"].scale is None else uniform(0.9, 1.1))
    elif call.op in ("div", "mod", "pow"):
        special["src0" if call.op == "pow" else "src1"] = Values(nonzero(spread))
    rng = np.random.default_rng(seed)
    return {name: special.get(name, Values()).draw(rng, each) for name, each in call.inputs.items()}


@given_in_two_parts(configs(), st.integers(0, 2**32), sample=50, rest=350)
def test_what_validates_runs_and_matches_and_the_rest_is_refused(validator, engine, config, seed):
    try:
        verdict = validator.validate(config)
    except ConfigError as error:
        event("not a config")
        assert error.field
        with pytest.raises(ConfigError):
            validator.accept(config)
        return
    event(f"supported: {verdict.supported}")
    if not verdict.supported:
        assert bool(verdict.failures) == (verdict.supported is False)
        assert all(validator.validate(each.config).supported for each in verdict.suggestions)
        with pytest.raises(UnsupportedError):
            validator.accept(config)
        return
    assert validator.validate(config | {"target": "default"}).outputs == verdict.outputs
    call, _ = validator.accept(config)
    if max(estimated_work(call), *(each.size for each in call.inputs.values())) <= MOST_WORK:
        inputs = drawn_inputs(call, seed)
        with guarded_buffers(engine):
            assert compare(call, engine.run(call, inputs).outputs, reference(call, inputs), inputs).mismatch is None
