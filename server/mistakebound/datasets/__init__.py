"""Reads a dataset from a CSV file, an array or a frame. The entry point is `loader`."""
