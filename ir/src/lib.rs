//! Gantry's SSA intermediate representation.
