"""Whether engines gave the same answer."""

import math
from typing import Any

from bench.measure import require
from bench.search.engines import Rows
from bench.search.queries import Query

PERCENTILE_TOLERANCE = 0.01
# Sums of fractions depend on the order in which they are added.
ROUNDING_TOLERANCE = 1e-9


def require_same(query: Query, answers: dict[str, Rows]) -> None:
    """Ends the benchmark unless each engine's answer is the first one's."""
    (first, expected), *others = [
        (engine, _comparable(query, engine, rows)) for engine, rows in answers.items()
    ]
    require(bool(expected), f"{query.name}: {first} found nothing")
    for engine, rows in others:
        require(
            len(rows) == len(expected),
            f"{query.name}: {first} gave {len(expected)} rows, and {engine} {len(rows)}",
        )
        for left, right in zip(expected, rows, strict=True):
            is_same = all(_is_same(a, b) for a, b in zip(left, right, strict=True))
            require(is_same, f"{query.name}: {first} gave {left}, and {engine} {right}")


def require_within(query: Query, answers: dict[str, Rows], bounds: Rows) -> None:
    """The same for a percentile, which is each row's last value.

    Engines differ on which of the two values around it they give, so anything between those is right.
    """
    require_same(query, {"the exact query": [row[:-2] for row in bounds]} | _groups(answers))
    limits = {tuple(group): (low, high) for *group, low, high in bounds}
    for engine, rows in answers.items():
        for *group, value in rows:
            low, high = limits[tuple(group)]
            require(
                low * (1 - PERCENTILE_TOLERANCE) <= value <= high * (1 + PERCENTILE_TOLERANCE),
                f"{query.name}: {engine} gave {value} for {group}, which should be from {low} to {high}",
            )


def _groups(answers: dict[str, Rows]) -> dict[str, Rows]:
    return {engine: [row[:-1] for row in rows] for engine, rows in answers.items()}


def _comparable(query: Query, engine: str, rows: Rows) -> Rows:
    rows = [[_as_number(value) for value in row] for row in rows]
    if query.ranked_by and rows:
        rank = query.columns.index(query.ranked_by)
        ranks = [row[rank] for row in rows]
        require(ranks == sorted(ranks, reverse=True), f"{query.name}: {engine}'s rows are out of order")
        # Any of the rows that tie for the last place may be given, so only their rank is compared.
        tie = [value if index == rank else None for index, value in enumerate(rows[-1])]
        rows = [tie if row[rank] == ranks[-1] else row for row in rows]
    return sorted(rows, key=repr)


def _as_number(value: Any) -> Any:
    """Engines differ on whether they print a number as text."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return value


def _is_same(left: Any, right: Any) -> bool:
    if isinstance(left, float) and isinstance(right, float) and not left.is_integer():
        return math.isclose(left, right, rel_tol=ROUNDING_TOLERANCE)
    return bool(left == right)
