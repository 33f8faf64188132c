"""Specs that cover every built-in family."""

SMALL_SPECS = [
    "thresholds:1", "thresholds:13", "intervals:1", "intervals:11", "singletons:1", "singletons:6",
    "sparse:6,0", "sparse:7,2", "sparse:3,5", "parities:4", "conjunctions:4", "conjunctions:5,2",
    "disjunctions:4", "disjunctions:6,3", "disjunctions:5,1", "disjunctions:3,0", "experts:1",
    "experts:5", "rectangles:1,1", "rectangles:4,3", "rectangles:2,5", "halfplanes:1,1",
    "halfplanes:1,4", "halfplanes:4,3", "halfplanes:5,5",
]  # fmt: skip
TABLE_SPECS = ["projective:3", "random:20,7,0.4,1"]
HUGE_SPECS = [
    f"thresholds:{2**52}", f"intervals:{2**52}", f"singletons:{2**52}", f"sparse:{2**52},9",
    "parities:300", "disjunctions:500", "conjunctions:200,3", "rectangles:256,256",
    "halfplanes:200,200", "experts:5000", "stumps:20",
]  # fmt: skip
