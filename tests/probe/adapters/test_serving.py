import os

import pytest

from opmatrix.probe.adapters.serving import CrashError, Isolated


def test_a_crash_and_an_exception_reach_the_caller_and_the_next_call_works():
    isolated = Isolated(lambda number: os.abort() if number is None else 6 // number)
    with pytest.raises(CrashError, match="Abort"):
        isolated(None)
    with pytest.raises(ZeroDivisionError):
        isolated(0)
    assert isolated(2) == 3
    isolated.close()


def test_a_crash_that_an_earlier_call_caused_is_not_blamed_on_this_one():
    calls = []
    isolated = Isolated(lambda name: os.abort() if calls else calls.append(name) or name)
    assert (isolated("first"), isolated("second")) == ("first", "second")
    isolated.close()
