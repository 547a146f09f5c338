"""How many days some tasks will take, by drawing days at random from the past."""

import random
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

TRIALS = 1_000
# A long wait is drawn in blocks of days, so that a trial never takes many more steps than this.
STEPS = 100


def simulate_days(completed_by_day: Sequence[int], remaining: int, seed: int) -> list[int]:
    """The outcome of each trial, sorted. Some day must have had a completion."""
    chance = random.Random(seed)
    expected_days = remaining * len(completed_by_day) / sum(completed_by_day)
    block = max(1, round(expected_days / STEPS))
    draws = (
        completed_by_day
        if block == 1
        else [sum(chance.choices(completed_by_day, k=block)) for _ in range(TRIALS)]
    )
    stretch, outcomes = round(expected_days / block) + 5, []
    for _ in range(TRIALS):
        done, steps = 0, 0
        while done < remaining:
            totals = list(accumulate(chance.choices(draws, k=stretch), initial=done))
            reached = min(bisect_left(totals, remaining), stretch)
            done, steps = totals[reached], steps + reached
        outcomes.append(steps * block)
    return sorted(outcomes)
