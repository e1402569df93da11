"""Write docs/api.md from the public names' docstrings."""

import importlib
import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import omicsbnp

PAGE = Path(__file__).with_name("api.md")
PACKAGES = [
    "twl",
    "bicluster",
    "selection",
    "robustness",
    "partitions",
    "clinical",
    "data_loaders",
    "preprocessing",
]
PACKAGES += ["plots", "widgets", "report", "simulate"]
SHARED = [
    "model.Model",
    "model.ClusteringModel",
    "model.RunOptions",
    "run.DriverOptions",
    "run.Run",
    "progress.Status",
    "result.Result",
]
_HOOKS = {
    "annealed_iterations",
    "pilot",
    "usual_schedule",
    "sampler",
    "schedules",
    "memory_needed",
}  # between a model and the driver


def page() -> str:
    """Return the whole page."""
    sections = {"omicsbnp": [getattr(omicsbnp, name) for name in omicsbnp.__all__]}
    sections["Shared by all models"] = [_resolve(f"omicsbnp.sampling.{name}") for name in SHARED]
    for package in PACKAGES:
        module = importlib.import_module(f"omicsbnp.{package}")
        sections[module.__name__] = [getattr(module, name) for name in module.__all__]
    shown: list[Any] = []
    parts = ["# API", "Generated from the docstrings by `make api`."]
    for title, items in sections.items():
        parts.append(f"## {title}")
        for item in items:
            if (inspect.isclass(item) or inspect.isfunction(item)) and item not in shown:
                shown.append(item)
                parts += [f"### {item.__name__}", *_entry(item, item.__name__), *_members(item)]
    return "\n\n".join(parts) + "\n"


def _resolve(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(importlib.import_module(module), name)


def _members(item: Any) -> Iterator[str]:
    for name, member in vars(item).items() if inspect.isclass(item) else ():
        member = getattr(member, "__func__", member)
        is_api = inspect.isfunction(member) or isinstance(member, property | cached_property)
        if is_api and member.__doc__ and not name.startswith("_") and name not in _HOOKS:
            yield from _entry(member, f"{item.__name__}.{name}")


def _entry(item: Any, name: str) -> Iterator[str]:
    if inspect.isfunction(call := vars(item).get("__init__") if inspect.isclass(item) else item):
        parameters = inspect.signature(call).parameters.values()
        bare = [
            each.replace(annotation=each.empty) for each in parameters if each.name not in ("self", "cls")
        ]
        name += re.sub(r"=([A-Z]\w+)\(.*?\)", r"=\1()", str(inspect.Signature(bare)))
    yield f"**`{name}`**"
    # param appends its own coloured listing to a widget's docstring.
    text = inspect.cleandoc(re.split(r"\n*\x1b", item.__doc__ or "")[0])
    text = re.sub(r"^(Args|Attributes|Returns|Raises|Example):$", r"*\1:*\n", text, flags=re.MULTILINE)
    text = re.sub(r"^    (\**\w+): ", r"- `\1`: ", text, flags=re.MULTILINE)
    yield text.replace("\n        ", "\n  ")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
