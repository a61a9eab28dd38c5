"""Xsuite tracks particles through drifts and thin multipoles, against the same map in NumPy."""

import numpy as np
import xobjects as xo
import xtrack as xt
from numpy.testing import assert_allclose

TURNS = 20
LENGTH = 2.0
# The integrated strengths of each multipole: quadrupole and sextupole.
STRENGTHS = [(0.4, 1.5), (-0.4, -0.8)]

random = np.random.default_rng(1)
x, px, y, py = random.uniform(-1e-3, 1e-3, (4, 1000))
delta = random.uniform(-1e-3, 1e-3, 1000)

context = xo.ContextPyopencl()
cells = [(xt.Drift(length=LENGTH), xt.Multipole(knl=[0, k1, k2])) for k1, k2 in STRENGTHS]
line = xt.Line(elements=[element for cell in cells for element in cell])
line.build_tracker(_context=context)
particles = xt.Particles(_context=context, p0c=7e12, x=x, px=px, y=y, py=py, delta=delta)
line.track(particles, num_turns=TURNS)

for k1, k2 in STRENGTHS * TURNS:
    x, y = x + LENGTH * px / (1 + delta), y + LENGTH * py / (1 + delta)
    field = k1 * (x + 1j * y) + k2 / 2 * (x + 1j * y) ** 2
    px, py = px - field.real, py + field.imag

for name, expected in {"x": x, "px": px, "y": y, "py": py, "at_turn": TURNS}.items():
    assert_allclose(getattr(particles, name).get(), expected, rtol=0, atol=1e-15, err_msg=name)
