"""Checksums by which a report recognises its inputs, its fits and the files that it wrote."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def checksums(files: Iterable[Path]) -> dict[Path, str]:
    """Return each file's SHA-256. Fits can be gigabytes, so the files are read side by side."""
    with ThreadPoolExecutor() as pool:
        return dict(pool.map(_checksum, files))


def _checksum(file: Path) -> tuple[Path, str]:
    with file.open("rb") as stream:
        return file, hashlib.file_digest(stream, "sha256").hexdigest()
