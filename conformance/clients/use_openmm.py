"""OpenMM simulates a box of water. The last forces are compared with its reference platform's."""

import numpy as np
import openmm
from numpy.testing import assert_allclose
from openmm import app

field = app.ForceField("tip3p.xml")
water = app.Modeller(app.Topology(), [])
water.addSolvent(field, boxSize=openmm.Vec3(2, 2, 2))
system = field.createSystem(water.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9)


def start(platform: str) -> openmm.Context:
    integrator = openmm.VerletIntegrator(0.001)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatform(platform))
    context.setPositions(water.positions)
    context.applyConstraints(1e-6)
    return context


def forces(context: openmm.Context) -> np.ndarray:
    return np.array(context.getState(forces=True).getForces(asNumpy=True))


context, reference = start("OpenCL"), start("Reference")
context.getIntegrator().step(50)
reference.setPositions(context.getState(positions=True).getPositions())
assert_allclose(forces(context), forces(reference), rtol=1e-3, atol=1)
