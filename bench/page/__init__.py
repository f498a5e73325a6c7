"""Measure podfit, and write the tables of docs/benchmarks.md."""
