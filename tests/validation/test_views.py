import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from opmatrix.validation.views import View


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.data())
def test_a_view_meets_the_elements_that_the_copies_would_hold(data):
    array = np.arange(24).reshape(data.draw(st.sampled_from([(24,), (2, 12), (2, 3, 4), (4, 1, 6)])))
    view = View.whole(24)
    for move in data.draw(st.lists(st.sampled_from(["permute", "tile", "slice", "reshape"]), max_size=4)):
        shape = array.shape
        if move == "permute":
            perm = data.draw(st.permutations(range(array.ndim)))
            array, view = array.transpose(perm), view.permuted(shape, perm)
        elif move == "tile":
            multiples = data.draw(arrays.array_shapes(min_dims=array.ndim, max_dims=array.ndim, max_side=2))
            array, view = np.tile(array, multiples), view.tiled(shape, multiples)
        elif move == "slice":
            parts = tuple(data.draw(st.slices(size).filter(lambda part, n=size: range(n)[part])) for size in shape)
            array, view = array[parts], view.sliced(shape, dict(enumerate(parts)))
        else:
            array = array.reshape(data.draw(st.sampled_from([n for n in range(1, 7) if array.size % n == 0])), -1)
        if view is None:
            return
        places = view.base + sum(np.ix_(*(np.arange(size) * stride for size, stride in view.axes)))
        assert places.ravel().tolist() == array.ravel().tolist()
