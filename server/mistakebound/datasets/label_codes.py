"""Detects labels that are two categories, and maps them to 0 and 1."""

from itertools import islice

from mistakebound.common.errors import BadInput, format_suggestion
from mistakebound.common.formatting import format_value

from .cells import has_value, is_number
from .dataset import DatasetOptions, InputKind
from .schema import Schema

_WORD_PAIRS = "no yes, n y, false true, f t, down up, off on, negative positive, neg pos"
_NUMERIC_CODES = {"-1", "1"}, {"-1", "+1"}, {"-1.0", "1.0"}, {"1", "2"}, {"1.0", "2.0"}
_AMBIGUOUS_MARKERS = "-", "none"
"""These mark a missing label, unless the column has only one other value, such as "+"."""


def infer_label_codes(schema: Schema, column: int, options: DatasetOptions) -> dict[str, int]:
    """Returns the value of each category in `column`, in lower case; {} if it holds numbers."""
    if not _is_categorical(schema, column, options):
        return {}
    name, words = schema.get_column_name(column), _find_categories(schema, column)
    if options.positive is not None:
        if (positive := options.positive.strip().lower()) not in words:
            hint = format_suggestion(positive, words)
            raise BadInput(f"column {name!r} has no {positive!r}; {hint}")
        return {word: int(word == positive) for word in words}
    for pair in map(str.split, _WORD_PAIRS.split(",")):
        if set(filter(has_value, words)) <= set(pair):
            return {word: y for y, word in enumerate(pair)}
    # Stumps are closed under complement, so either order works for them.
    if options.input_kind is not InputKind.FEATURES:
        values = " and ".join(map(format_value, words))
        raise BadInput(f"column {name!r} holds {values}; name the one that means 1 as positive")
    return {word: y for y, word in enumerate(words)}


def holds_categories(
    schema: Schema, column: int, codes: dict[str, int], input_kind: InputKind
) -> bool:
    """Whether the input `column` holds the label's categories, which are the keys of `codes`."""
    matches = [cell.lower() in codes for cell in schema.get_sample_cells(column)]
    if schema.is_numeric(column):
        return set(matches) == {True} and input_kind is not InputKind.FEATURES
    return 2 * sum(matches) > len(matches)


def _is_categorical(schema: Schema, column: int, options: DatasetOptions) -> bool:
    """Two numbers can be categories too, as -1 and 1 are in classification."""
    # The sample has no label if the file starts with many unlabeled rows.
    cells = schema.get_sample_cells(column) or list(
        islice(filter(has_value, schema.iter_cells(column)), schema.sample_size)
    )
    if options.positive is not None or 2 * sum(map(is_number, cells)) < len(cells):
        return True
    is_classification = options.input_kind is InputKind.FEATURES and options.range in (None, (0, 1))
    return is_classification and set(cells) in _NUMERIC_CODES


def _find_categories(schema: Schema, column: int) -> list[str]:
    """Returns the first two distinct labels, sorted."""
    words: dict[str, None] = {}
    markers: dict[str, None] = {}
    for cell in map(str.lower, schema.iter_cells(column)):
        if cell in _AMBIGUOUS_MARKERS:
            markers[cell] = None
        elif has_value(cell):
            words[cell] = None
            if len(words) == 2:
                break
    return sorted([*words, *markers][:2], key=lambda word: word.lstrip("+"))
