"""Computes each account's grade."""
