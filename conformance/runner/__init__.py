"""Runs our own cases, piglit and the Khronos CTS against a built driver."""
