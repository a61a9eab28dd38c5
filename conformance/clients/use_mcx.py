"""Monte Carlo eXtreme's `cube60` benchmark, in which 17.7% of the light is absorbed."""

import pmcxcl
from numpy.testing import assert_allclose
from pmcxcl.bench import bench

totals = pmcxcl.run(bench["cube60"] | {"nphoton": 100_000, "issavedet": 0})["stat"]
assert_allclose(totals["energyabs"] / totals["energytot"], 0.177, atol=0.003)
