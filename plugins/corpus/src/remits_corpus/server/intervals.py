"""Whether a paired change is more than noise."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

FEWEST_MOVED = 6
"""With fewer, even all of them moving one way happens by chance more than one time in twenty."""

_Z = NormalDist().inv_cdf(0.975)
_SMALL_SAMPLES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}


class Change(NamedTuple):
    mean: float
    low: float | None
    high: float | None
    moved: int
    within_noise: bool


def difference(base: float, head: float) -> float:
    """Rounding errors are no change."""
    return 0.0 if math.isclose(base, head, rel_tol=1e-12, abs_tol=1e-9) else head - base


def paired_change(differences: Sequence[float]) -> Change:
    """The mean, with its 95% Student's t interval."""
    mean, moved, freedom = fmean(differences), sum(map(bool, differences)), len(differences) - 1
    if not freedom:
        return Change(mean, None, None, moved, within_noise=True)
    variance = math.fsum((each - mean) ** 2 for each in differences) / freedom
    margin = critical_t(freedom) * math.sqrt(variance / len(differences))
    return Change(mean, mean - margin, mean + margin, moved, within_noise=moved < FEWEST_MOVED or abs(mean) <= margin)


def critical_t(freedom: int) -> float:
    """Two-sided, at 95%. Past the table it is the Cornish-Fisher expansion, which is right to 0.002."""
    z = _Z
    terms = ((z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384)
    expansion = z + sum(term / freedom**power for power, term in enumerate(terms, 1))
    return _SMALL_SAMPLES.get(freedom, expansion)
