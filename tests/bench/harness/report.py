"""Markdown tables of figures, and of targets beside what was measured. None is "not measured"."""

import statistics
from dataclasses import dataclass


def ratio(numerator, denominator):
    return None if numerator is None or denominator is None else numerator / denominator


def geometric_mean(values):
    """Of all the values, or None if any is missing."""
    values = list(values)
    return None if not values or None in values else statistics.geometric_mean(values)


@dataclass
class AtLeast:
    bound: float

    def holds(self, value):
        return value >= self.bound

    def __str__(self):
        return f"at least {cell(self.bound)}"


@dataclass
class AtMost:
    bound: float

    def holds(self, value):
        return value <= self.bound

    def __str__(self):
        return f"at most {cell(self.bound)}"


def cell(value):
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def print_table(title, headings, rows):
    lines = [list(headings)] + [[cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for line in lines:
        print("| " + " | ".join(text.ljust(width) for text, width in zip(line, widths)) + " |")
    print(flush=True)
