"""Drives the `gantry` command, perf and gdb as a user would. `make test-command` runs these."""
