"""Replacing a report's files, all at once, in a folder that may hold the user's files too.

A hidden manifest lists the files that were written, with their checksums. Only a file that is listed and
unchanged is ever replaced or deleted.
"""

import itertools
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from omicsbnp.errors import InputError, name_some
from omicsbnp.report.checksums import checksums


class OutputFolder:
    """A folder, and the files in it that a report or a batch wrote.

    Attributes:
        path: The folder.
        kept: After `replacing`, the new names of files that the user had edited.
    """

    def __init__(self, path: Path, owner: str = "report") -> None:
        self.path = path.expanduser().absolute()
        self.kept: list[Path] = []
        self._manifest = f".omicsbnp-{owner}.json"
        self._unfinished = f".omicsbnp-{owner}-unfinished-"

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse if writing these files would overwrite one that no report wrote."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Name a folder for the report.")
        written = self._written()
        taken = [name for name in names if name not in written and _is_taken(self.path / name)]
        if taken:
            raise InputError(
                f"{self.path} already holds {name_some(taken)}, which no report wrote. "
                "Move them, or write the report to another folder."
            )

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield an empty folder, whose files replace the earlier ones if the block succeeds."""
        with ExitStack() as cleanup:
            for folder in reversed([self.path, *self.path.parents]):
                if not folder.exists():
                    cleanup.callback(_remove_if_empty, folder)
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                work = Path(
                    cleanup.enter_context(tempfile.TemporaryDirectory(prefix=self._unfinished, dir=self.path))
                )
            except OSError as error:
                raise InputError(
                    f"Cannot write to {self.path} ({error.strerror}). Name another folder."
                ) from None
            (new := work / "new").mkdir()
            yield new
            try:
                self._swap(new, work / "old")
            except OSError as error:
                raise InputError(
                    f"Cannot replace the files in {self.path} ({error}). Close any that are open."
                ) from None
        for abandoned in self.path.glob(f"{self._unfinished}*"):  # by a run that was killed
            shutil.rmtree(abandoned, ignore_errors=True)

    def _swap(self, new: Path, old: Path) -> None:
        files = [file for file in sorted(new.rglob("*")) if file.is_file() and file.name != self._manifest]
        coming = {file.relative_to(new).as_posix(): digest for file, digest in checksums(files).items()}
        self.require_free(coming)
        (new / self._manifest).write_text(json.dumps(coming, indent=1))

        earlier = {name: digest for name, digest in self._written().items() if (self.path / name).is_file()}
        present = checksums(self.path / name for name in earlier)
        # An edited file loses nothing to a copy of itself.
        unchanged = [
            name for name in earlier if present[self.path / name] in (earlier[name], coming.get(name))
        ]
        edited = [self.path / name for name in earlier if name in coming and name not in unchanged]
        kept = {file: _free_name(file) for file in edited}
        leaving = [name for name in [*unchanged, self._manifest] if (self.path / name).exists()]
        moves = [
            *kept.items(),
            *((self.path / name, old / name) for name in leaving),
            *((new / name, self.path / name) for name in [self._manifest, *coming]),
        ]
        with ExitStack() as undo:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
                undo.callback(target.replace, source)
            undo.pop_all()
        self.kept = list(kept.values())
        for folder in {(self.path / name).parent for name in unchanged}:
            _remove_if_empty(folder)

    def _written(self) -> dict[str, str]:
        try:
            listed = dict(json.loads((self.path / self._manifest).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}
        return {name: digest for name, digest in listed.items() if _is_inside(Path(name))}


def _is_inside(name: Path) -> bool:
    return not name.is_absolute() and ".." not in name.parts


def _is_taken(file: Path) -> bool:
    return file.exists() or file.is_symlink() or file.parent.is_file()


def _free_name(file: Path) -> Path:
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (file.with_stem(f"{file.stem}.edited{suffix}") for suffix in suffixes)
    return next(name for name in names if not _is_taken(name))


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
