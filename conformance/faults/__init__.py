"""Kernels and hosts with known faults, which run on any driver."""
