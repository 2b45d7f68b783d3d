"""How bins, points and numbers are written."""

from collections.abc import Mapping
from typing import Any

from qg_root.config import NO_LIMIT, SoftDrop

Section = Mapping[str, Any]

SYMBOLS = {"pi_g": "π_g", "lambda_q": "λ_q", "lambda_g": "λ_g"}


def number(value: float | None, form: str = ".3f") -> str:
    return "–" if value is None else format(value, form)


def with_error(section: Section | None, key: str) -> str:
    """A value, with `<key>_error` if there is one."""
    value, error = ((section or {}).get(name) for name in (key, f"{key}_error"))
    return number(value) + (f" ± {error:.3f}" if error else "")


def span(edges: list[float]) -> str:
    return f"{edges[0]:g}–{'∞' if edges[1] >= NO_LIMIT else format(edges[1], 'g')}"


def bin_name(bin: Section) -> str:
    low, high = bin["abs_y"]
    rapidity = f"|y| {span(bin['abs_y'])}" if low or high >= NO_LIMIT else f"|y| < {high:g}"
    return f"{span(bin['pt'])} GeV, {rapidity}"


def point_of(row: Section) -> SoftDrop:
    """The SoftDrop point of a row of a scan."""
    return SoftDrop(**{key: row[key] for key in SoftDrop.model_fields})


def fraction_text(fraction: Section | None) -> str:
    """A gluon fraction with its intervals. Format 1 has one, of no stated level."""
    if not fraction:
        return "–"
    inner, outer = interval(fraction), interval(fraction, "_95")
    return f"{fraction['value']:.3f} " + (
        f"(68%: {inner}; 95%: {outer})" if outer else f"({inner})"
    )


def interval(fraction: Section | None, level: str = "") -> str:
    low, high = ((fraction or {}).get(end + level) for end in ("low", "high"))
    return "" if low is None else f"{low:.3f} to {high:.3f}"


def jets_in(bin: Section) -> int:
    return sum(sample["jets"] for sample in bin.get("samples", ()))


def fitted(results: Section) -> list[Section]:
    return [bin for bin in results["bins"] if "mixture" in bin and not bin["problem"]]


def valid_mixtures(results: Section) -> list[Section]:
    return [bin for bin in fitted(results) if bin["mixture"]["valid"]]


def main_bin(results: Section) -> Section:
    """The one that detailed figures show: of the fitted bins, that with the most jets."""
    return max(fitted(results) or results["bins"], key=jets_in)
