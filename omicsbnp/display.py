"""How results are shown: p-values, and small HTML summaries in which users' text stays text."""

from collections.abc import Iterable
from html import escape

import pandas as pd

SIGNIFICANT = 0.05  # the p-value below which a plot or a report marks a finding


def summary_html(title: str, table: pd.DataFrame | None = None, lines: Iterable[str] = ()) -> str:
    """Return a title, an optional table and a list of remarks, all escaped."""
    body = "" if table is None else table.to_html(border=0, na_rep="", float_format=lambda x: f"{x:.4g}")
    remarks = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(title)}</b>{body}<ul>{remarks}</ul></div>'


def p_value(p: float) -> str:
    """Return a p-value for a table."""
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_equals(p: float) -> str:
    """Return a p-value for a sentence."""
    return f"p {'' if p < 0.001 else '= '}{p_value(p)}"
