"""The rule that chooses the likelihood power η from how correlated the features are."""

import numpy as np

_REFERENCE_SAMPLES = 300
_POWER_PER_DIMENSION = 1.2
_RESIDUAL_FLOOR = 0.15
_SPLIT_DIRECTIONS = 6


def automatic_power(dimension_share: float, independence: float, samples: int, ceiling: float = 1.0) -> float:
    """Return η: 1 where residuals are independent, falling smoothly to about e/d where they are not.

    Very distinct clusters shrink e by themselves, so e/d is floored at a share of the residuals' ρ. In a large
    cohort a new cluster costs little per sample, so η falls, by half at most.
    """
    share = max(dimension_share, _RESIDUAL_FLOOR * independence)
    lowest = _POWER_PER_DIMENSION * share * (1 + min(1.0, _REFERENCE_SAMPLES / samples)) / 2
    return float(min(lowest, ceiling, 1.0) ** correlatedness(independence))


def critical_power(gram: np.ndarray, samples: int) -> float:
    """Return the η above which a cloud with no clusters would be cut along more than a few directions.

    A Gaussian cloud splits along a direction of variance λ, in units of σ², once η·λ exceeds 1.
    """
    if min(len(gram), samples - 1) <= _SPLIT_DIRECTIONS:
        return 1.0
    return float((samples - 1) / max(np.linalg.eigvalsh(gram)[-_SPLIT_DIRECTIONS - 1], samples - 1))


def effective_dimension(gram: np.ndarray, features: int, freedom: int) -> float:
    """Return (tr Σ)² / tr Σ², at most d, with tr Σ² estimated without bias from a Gram matrix."""
    first = float(np.trace(gram, dtype=float)) / freedom
    second = float(np.square(gram, dtype=float).sum()) / freedom**2 - first**2 / freedom
    second *= freedom**2 / max((freedom - 1) * (freedom + 2), 1)
    return min(features, first**2 / second) if second > 0 else features


def correlatedness(independence: float) -> float:
    """Return w: 0 where the papers' assumption of independent noise holds, and 1 where it clearly fails."""
    return min(max((0.9 - independence) / 0.6, 0.0), 1.0)
