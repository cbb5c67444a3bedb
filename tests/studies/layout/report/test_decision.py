from itertools import product

import numpy as np
import pytest

from grouptech.studies.layout.report.decision import least_saving


@pytest.mark.parametrize("seed", range(20))
def test_the_least_saving_is_that_of_the_worst_miscount(seed):
    before, after = np.random.default_rng(seed).integers(0, 9, (2, 7)).astype(float)
    every = np.array(list(product([0.75, 1.25], repeat=7)))
    assert least_saving(before, after, 0.25) == pytest.approx((1 - every @ after / (every @ before)).min())
