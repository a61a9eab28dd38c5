"""Compares the front end with clang, on which other drivers are built."""
