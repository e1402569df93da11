"""Keep the most variable features of a matrix without holding all of it, ranked as `prepare` ranks them."""

from collections.abc import Callable
from itertools import compress

import numpy as np

from omicsbnp.data_loaders.matrix import Block, Matrix
from omicsbnp.preprocessing.filters import feature_moments
from omicsbnp.preprocessing.pipeline import MAX_MISSING
from omicsbnp.preprocessing.transforms import TRANSFORMS, choose_transform, transform_cells

Mask = Callable[[list[str]], np.ndarray]

_SLACK = 1.25  # rows pile up to this multiple of those wanted before the worst are dropped
_CELLS_IN_CACHE = 2**16
_ROWS_SAMPLED = 16  # per block, to check the transform that the first block suggested


def most_variable(
    matrix: Matrix, features_in_rows: bool, count: int, is_sample: Mask, is_feature: Mask
) -> tuple[Block, list[str]]:
    """Return the reduced matrix as it lies in the file, and its column ids.

    Args:
        matrix: The file.
        features_in_rows: Its orientation. Samples in rows take two passes.
        count: How many features to keep.
        is_sample: Marks the samples that the ranking uses. All samples are returned.
        is_feature: Marks the features that may be kept.
    """
    ranking = _RowRanking if features_in_rows else _ColumnRanking
    is_row, is_column = (is_feature, is_sample) if features_in_rows else (is_sample, is_feature)
    columns = is_column(matrix.column_ids)

    def rank(transform: str) -> tuple[_RowRanking | _ColumnRanking, str]:
        ranked, glimpses = ranking(count), []

        def summarise(block: Block) -> tuple:
            rows = is_row(block.ids)
            values = block.values if rows.all() else block.values[rows]
            used = values if columns.all() else values[:, columns]
            by_feature = used.T if features_in_rows else used
            with np.errstate(invalid="ignore", divide="ignore"):
                moments = _moments(transform, by_feature) if used.size else None
            kept = Block(list(compress(block.ids, rows)), values)
            return kept, moments, _glimpse(used)

        for block, moments, glimpse in matrix.map_blocks(summarise):
            if moments is not None:
                ranked.add(block, *moments)
                glimpses.append(glimpse)
        return ranked, _suitable(np.concatenate(glimpses or [[]]))

    transform = _suitable(matrix.first_block.values)
    ranked, overall = rank(transform)
    if overall != transform:
        ranked, _ = rank(transform := overall)
    if ranked.seen > count:
        matrix.notes.append(
            f"kept the {count:,} most variable of {ranked.seen:,} features while reading "
            f"(ranked on: {TRANSFORMS[transform]})"
        )
    return ranked.result(matrix, columns)


class _RowRanking:
    """The best rows so far, each a copy of its own so that its block can be freed."""

    def __init__(self, count: int) -> None:
        self.count, self.seen = count, 0
        self._rows: list[tuple[float, str, np.ndarray]] = []
        self._threshold = -np.inf

    def add(self, block: Block, missing: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> None:
        self.seen += len(sd)
        score = _score(missing, sd)
        good = np.flatnonzero(score >= self._threshold)
        self._rows += [(score[row], block.ids[row], block.values[row].copy()) for row in good]
        if len(self._rows) > _SLACK * self.count:
            self._prune()

    def result(self, matrix: Matrix, columns: np.ndarray) -> tuple[Block, list[str]]:
        if len(self._rows) > self.count:
            self._prune()
        values = np.array([row for _, _, row in self._rows]).reshape(-1, len(columns))
        return Block([name for _, name, _ in self._rows], values), matrix.column_ids

    def _prune(self) -> None:
        scores, names, _ = zip(*self._rows, strict=True)
        self._rows = [self._rows[row] for row in _best(np.array(scores), np.array(names), self.count)]
        self._threshold = min(score for score, _, _ in self._rows)


class _ColumnRanking:
    """Each column's moments so far, pooled over blocks of rows."""

    def __init__(self, count: int) -> None:
        self.count, self.seen, self._rows = count, 0, 0
        self._known = self._mean = self._squares = np.zeros(1)

    def add(self, block: Block, missing: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> None:
        self.seen, self._rows = len(sd), self._rows + len(block.ids)
        known = np.round((1 - missing) * len(block.ids))
        step = np.where(known > 0, mean - self._mean, 0)
        weight = known / np.maximum(self._known + known, 1)
        self._squares = self._squares + sd**2 * np.maximum(known - 1, 0) + step**2 * self._known * weight
        self._known, self._mean = self._known + known, self._mean + step * weight

    def result(self, matrix: Matrix, columns: np.ndarray) -> tuple[Block, list[str]]:
        positions = np.flatnonzero(columns)
        if self.seen:
            sd = np.sqrt(self._squares / np.maximum(self._known - 1, 1))
            names = np.array(matrix.column_ids, dtype=object)[positions]
            positions = positions[_best(_score(1 - self._known / self._rows, sd), names, self.count)]
        else:
            positions = positions[: self.count]
        blocks = matrix.map_blocks(lambda block: Block(block.ids, block.values[:, positions]))
        return Block.stacked(list(blocks)), [matrix.column_ids[position] for position in positions]


def _moments(transform: str, values: np.ndarray) -> np.ndarray:
    """Return the transformed columns' missing shares, means and SDs, a few at a time so as to stay in cache."""
    step = max(1, _CELLS_IN_CACHE // len(values))
    parts = (values[:, first : first + step] for first in range(0, values.shape[1], step))
    return np.hstack([feature_moments(transform_cells(transform, part)) for part in parts])


def _score(missing: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Put the features that `prepare` would drop as mostly missing below all others."""
    return np.where(missing > MAX_MISSING, -missing, np.nan_to_num(sd))


def _best(score: np.ndarray, names: np.ndarray, count: int) -> np.ndarray:
    """Return the positions of the highest scores, in the file's order. Names break ties."""
    return np.sort(np.lexsort((names.astype(str), -score))[:count])


def _glimpse(values: np.ndarray) -> np.ndarray:
    """Return a few of the values, with the smallest and the largest."""
    if not values.size:
        return np.empty(0)
    cells = values[:: max(1, len(values) // _ROWS_SAMPLED), :: max(1, values.shape[1] // 1000)].ravel()
    return np.append(cells, [np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)])


def _suitable(values: np.ndarray) -> str:
    """Return the cell-by-cell transform nearest to the one that `prepare` would choose."""
    transform = "identity" if np.isnan(values).all() else choose_transform(np.atleast_2d(values))[0]
    return "log2" if transform == "log_cpm" else transform  # library sizes are not known until the end
