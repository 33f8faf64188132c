"""The reference rows of a comparison: fixed strategies, most of them chosen in hindsight."""

from .rows import Reference, ReferenceKind, compute_references

__all__ = ["Reference", "ReferenceKind", "compute_references"]
