"""`prepare`: from a raw cohort to one that the models can fit."""

from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError, check_choice, check_count, counted, name_some
from omicsbnp.preprocessing import transforms
from omicsbnp.preprocessing.filters import Filters, feature_moments
from omicsbnp.preprocessing.fitted import FittedPlatform, Preprocessing, learn_transform
from omicsbnp.preprocessing.imputation import imputed

T = TypeVar("T")
PerPlatform: TypeAlias = T | Mapping[str, T]

MAX_FEATURES = 2000
MAX_MISSING = 0.25
MIN_SAMPLES = 5
_MIN_KNOWN_SHARE = 0.2  # a sample with less would be mostly its neighbours' values
_IMBALANCE = 10


def prepare(
    raw: Cohort,
    *,
    transform: PerPlatform[str] = "auto",
    max_missing: PerPlatform[float] = MAX_MISSING,
    min_mean: PerPlatform[float | None] = None,
    min_sd: PerPlatform[float | None] = None,
    max_features: PerPlatform[int | None] = MAX_FEATURES,
    max_correlation: PerPlatform[float | None] = None,
    random_features: PerPlatform[int | None] = None,
    seed: int = 1,
) -> Cohort:
    """Transform, filter and impute each platform, and record every decision in the cohort's `notes`.

    Each option but `seed` takes one value for all platforms, or a dict by platform name. The filters apply
    after the transform, in the order below. Constant features always go. The cells that are still missing
    take the mean of the 10 nearest samples. `cohort.preprocessing.apply(new)` repeats the steps on new
    patients.

    Args:
        raw: The cohort as it was read. It is not changed.
        transform: "identity", "logit", "logit_percent", "log2", "log_cpm", "rank_normal", or "auto" to
            choose from the values.
        max_missing: Drop features that are missing in a larger share of the samples.
        min_mean: Drop features with a lower mean.
        min_sd: Drop features with a lower standard deviation.
        max_features: Keep this many of the most variable features; None keeps all.
        max_correlation: Of two features that correlate more strongly, keep the more variable.
        random_features: Keep a random draw of this many features.
        seed: Seeds that draw.
    """
    if not isinstance(raw, Cohort):
        raise InputError(f'Expected a Cohort, not {type(raw).__name__}: use Cohort({{"expression": table}}).')
    if raw.preprocessing is not None:
        raise InputError("This cohort is prepared already. Prepare the raw cohort instead.")
    check_count("seed", seed, 0)
    rng = np.random.default_rng(seed)
    tables, fitted, notes = {}, {}, list(raw.notes)
    for name, table in raw.platforms.items():

        def option(key: str, value: PerPlatform[Any], default: Any = None, platform: str = name) -> Any:
            if not isinstance(value, Mapping):
                return value
            for named in value:
                check_choice(f"Each platform in {key}", named, raw.platforms)
            return value.get(platform, default)

        filters = Filters(
            max_missing=option("max_missing", max_missing, MAX_MISSING),
            min_mean=option("min_mean", min_mean),
            min_sd=option("min_sd", min_sd),
            max_features=option("max_features", max_features, MAX_FEATURES),
            max_correlation=option("max_correlation", max_correlation),
            random_features=option("random_features", random_features),
        )
        chosen = option("transform", transform, "auto")
        tables[name], fitted[name], remarks = _prepare_platform(name, table, chosen, filters, rng)
        notes += [f"{name}: {remark}." for remark in remarks]
    notes += _imbalance(tables)
    measured = raw.samples.isin(set().union(*(table.index for table in tables.values())))
    preprocessing = Preprocessing(fitted)
    return Cohort(
        tables, raw.clinical[measured], notes=notes, time_unit=raw.time_unit, preprocessing=preprocessing
    )


def all_moments(raw: Cohort, prepared: Cohort, platform: str) -> pd.DataFrame:
    """Return every raw feature's `mean` and `sd`, under the transform that the prepared cohort has."""
    if prepared.preprocessing is None:
        raise InputError("The second cohort must be what prepare made of the first.")
    table = raw.platform(platform)
    fitted = learn_transform(prepared.preprocessing.platforms[platform].transform, table)
    _, mean, sd = feature_moments(fitted.transformed(platform, table).to_numpy())
    return pd.DataFrame({"mean": mean, "sd": sd}, table.columns)


def require_enough_samples(platform: str, table: pd.DataFrame) -> None:
    """Refuse a platform too small to estimate a variance and clusters from."""
    if len(table) < MIN_SAMPLES:
        raise InputError(
            f"Platform {platform!r} has {counted(len(table), 'sample')} ({name_some(table.index)}), and needs "
            f"at least {MIN_SAMPLES}. Check that samples are in rows, or leave the platform out."
        )


def _prepare_platform(
    name: str, table: pd.DataFrame, transform: str, filters: Filters, rng: np.random.Generator
) -> tuple[pd.DataFrame, FittedPlatform, list[str]]:
    require_enough_samples(name, table)
    check_choice("transform", transform, ["auto", *transforms.TRANSFORMS])
    values = table.to_numpy()
    if transform == "auto":
        transforms.refuse_missing_codes(name, values)
        transform, reason = transforms.choose_transform(values)
    else:
        reason = "it was asked for"
    fitted = learn_transform(transform, table)
    scaled = fitted.transformed(name, table)
    notes = [f"{transforms.TRANSFORMS[transform]}, as {reason}", *transforms.remarks(transform, values)]

    # Library sizes would turn a constant count into a feature that measures only depth.
    if transform == "log_cpm":
        scaled = scaled.copy()
        scaled.loc[:, (table.min() == table.max()).to_numpy()] = 0.0
    kept, dropped = filters.apply(name, scaled, rng)
    # Always a copy, so that later edits to the user's table cannot reach a fit.
    scaled = pd.DataFrame(
        scaled.to_numpy().compress(kept, axis=1), scaled.index, scaled.columns[kept], copy=False
    )
    notes += dropped

    gaps = pd.Series(np.isnan(scaled.to_numpy()).mean(axis=1), index=scaled.index)
    if (sparse := gaps > 1 - _MIN_KNOWN_SHARE).any():
        inner = _prepare_platform(name, table[~sparse], transform, filters, rng)
        left_out = (
            f"{counted(sparse.sum(), 'sample')} with under {_MIN_KNOWN_SHARE:.0%} of the features taken as "
            f"not measured ({name_some(table.index[sparse])})"
        )
        return inner[0], inner[1], [notes[0], left_out, *inner[2][1:]]
    if gaps.any():
        cells = round(gaps.sum() * scaled.shape[1])
        notes.append(f"imputed {counted(cells, 'cell')} ({gaps.mean():.1%}) from the nearest samples")
        filled = imputed(scaled.to_numpy())
        filled = filled.round() if transforms.is_binary(scaled.to_numpy()) else filled
        scaled = pd.DataFrame(filled, scaled.index, scaled.columns, copy=False)
    notes.append(f"kept {scaled.shape[1]:,} of {counted(table.shape[1], 'feature')}")
    reference = fitted.reference.loc[:, kept] if transform == "rank_normal" else fitted.reference
    _, mean, sd = feature_moments(scaled.to_numpy())
    moments = pd.DataFrame({"mean": mean, "sd": sd}, scaled.columns)
    return scaled, FittedPlatform(transform, reference, moments, gaps), notes


def _imbalance(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    widths = pd.Series({name: table.shape[1] for name, table in tables.items()})
    if widths.max() <= _IMBALANCE * widths.min():
        return []
    return [
        f"{widths.idxmax()} has {widths.max():,} features and {widths.idxmin()} only {widths.min():,}, so it "
        "may dominate a joint clustering. Set max_features to even them out."
    ]
