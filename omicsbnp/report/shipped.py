"""The notebooks that ship with the package: the tutorials and the report templates."""

from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from omicsbnp.errors import InputError
from omicsbnp.report.parameters import FilePath

_NOTEBOOKS = Path(str(files("omicsbnp.notebooks")))


class Copies(NamedTuple):
    """The notebooks that are as shipped, and those that were left as the user had changed them."""

    current: list[Path]
    edited: list[Path]


def template_path(name: str) -> Path:
    """Return the file of the template "full", "twl" or "bicluster", for use with papermill."""
    return _NOTEBOOKS / "templates" / f"{name}.ipynb"


def copy_tutorials(folder: FilePath) -> Copies:
    """Copy the tutorials to a folder, and the report templates to its `templates`. No file is overwritten."""
    folder = Path(folder).expanduser()
    copies = Copies([], [])
    for kind, destination in (("tutorials", folder), ("templates", folder / "templates")):
        for source in sorted((_NOTEBOOKS / kind).glob("*.ipynb")):
            target = destination / source.name
            try:
                destination.mkdir(parents=True, exist_ok=True)
                if not target.exists():
                    target.write_bytes(source.read_bytes())
                is_current = target.read_bytes() == source.read_bytes()
            except OSError as error:
                raise InputError(f"Cannot write {target} ({error.strerror}). Name another folder.") from None
            (copies.current if is_current else copies.edited).append(target)
    return copies
