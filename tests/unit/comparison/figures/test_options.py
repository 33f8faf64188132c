import pytest

from mistakebound.common.errors import BadInput
from mistakebound.comparison.figures.options import FigureOptions, parse_size


def test_text_and_python_values_are_equivalent():
    texts = {"panels": "loss, regret", "y_limits": "-1,2.5", "font_size": "9", "named_experts": "3"}
    values = {"panels": ["loss", "regret"], "y_limits": [-1, 2.5], "font_size": 9}
    assert FigureOptions.from_json(texts) == FigureOptions(**values, named_experts=3)


def test_sizes_are_converted_to_points():
    assert parse_size("2x1in") == parse_size("50.8x25.4mm") == parse_size("144x72pt") == (144, 72)
    assert parse_size("7.62cm") == (216, None)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"size": "600"}, "size cannot be '600'; give screen, column, page"),
        ({"size": "1in"}, "at least 2in"),
        ({"size": "3x99in"}, "at most 30in"),
        ({"panels": "curves"}, "one or more of regret, final, loss"),
        ({"panels": []}, "one or more of"),
        ({"y_limits": "2,1"}, "y_limits cannot be '2,1'"),
        ({"y_limits": "0,inf"}, "two finite numbers"),
        ({"x_limits": 3}, "two finite numbers"),
        ({"x_limits": (0, 9), "x_scale": "log"}, "x_limits starts at 0"),
        ({"y_scale": "lin"}, "y_scale cannot be 'lin'"),
        ({"font_size": "big"}, "font_size is 'big'"),
        ({"titel": "A"}, "did you mean 'title'"),
    ],
)
def test_invalid_options_are_named(values, message):
    with pytest.raises(BadInput, match=message):
        FigureOptions.from_json(values)
