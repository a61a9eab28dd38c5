"""Kernels with known faults, and a program that launches them on any driver."""
