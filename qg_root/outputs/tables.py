"""Each measurement as CSV and as LaTeX in tables/, and all as a submission in hepdata/."""

import csv
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from qg_root.report.measurements import Axis, Measurement, Range, Value
from qg_root.schema.section import NO_LIMIT

MARK = "Written by qg_root"
_ESCAPES = {
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "|": "$|$",
    "<": "$<$",
    ">": "$>$",
}
#: The commands that a label's mathematics may use. Others could read or write files.
_MATHEMATICS = re.compile(
    r"\$(?!.*\^\^)(?:[\w ^{}()+\-*/=|,.<>]|"
    r"\\(?:math(?:rm|it|cal)|bar|ln|log|sqrt|frac|sum|ell|[,;]|"
    r"[Dd]elta|[Ll]ambda|[Ss]igma|[Tt]heta|[Pp]hi|alpha|beta|gamma|kappa|eta|tau|rho|mu|nu|pi|"
    r"epsilon)(?![a-zA-Z]))+\$"
)


def _number(value: float) -> float:
    return math.inf if value >= NO_LIMIT else float(f"{value:.7g}")


def _write_csv(table: Measurement, path: Path) -> None:
    rows = []
    for place, values in table.rows:
        row: dict[str, object] = {}
        for axis, at in zip(table.axes, place, strict=True):
            if isinstance(at, str):
                row[axis.key] = at
            else:
                row[f"{axis.key}_low"], row[f"{axis.key}_high"] = map(_number, at)
        for axis, own in zip(table.quantities, values, strict=True):
            row[axis.key] = _number(own.value)
            errors = {"error_down": own.down, "error_up": own.up, **own.sources}
            row |= {f"{axis.key}_{k}": _number(x) for k, x in errors.items() if axis.key != "cut"}
        rows.append(row)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)), 0)
        writer.writeheader()
        writer.writerows(rows)


def _escaped(text: str) -> str:
    return re.sub(r"[\\^~|<>&%$#_{}]", lambda found: _ESCAPES.get(found[0], "\\" + found[0]), text)


def _heading(axis: Axis) -> str:
    text, end, found = axis.label + f" [{axis.unit}]" * bool(axis.unit), 0, ""
    for formula in _MATHEMATICS.finditer(text):
        if formula[0].count("{") == formula[0].count("}"):
            found, end = found + _escaped(text[end : formula.start()]) + formula[0], formula.end()
    return found + _escaped(text[end:])


def _latex_place(at: Range | str) -> str:
    if isinstance(at, str):
        return "{" + _escaped(at) + "}"
    return " to ".join(f"${_number(x):.4g}$".replace("inf", r"\infty") for x in at)


def _latex_value(own: Value) -> str:
    """To the second digit of its uncertainty."""
    if not own.down + own.up > 0:
        return f"${own.value:.5g}$"
    digits = max(0, 1 - math.floor(math.log10(max(own.down, own.up))))
    value, down, up = (f"{x:.{digits}f}" for x in (own.value, own.down, own.up))
    return rf"${value} \pm {up}$" if up == down else f"${value}^{{+{up}}}_{{-{down}}}$"


def _latex(table: Measurement) -> str:
    heading = " & ".join(map(_heading, table.axes + table.quantities))
    rows = [" & ".join([*map(_latex_place, at), *map(_latex_value, own)]) for at, own in table.rows]
    lines = [
        f"% {MARK}. {' '.join(table.description.split())}.",
        rf"\begin{{tabular}}{{{'l' * len(table.axes)}{'r' * len(table.quantities)}}}",
        rf"\hline {heading} \\ \hline",
        *(rf"{row} \\" for row in rows),
        r"\hline \end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _header(axis: Axis) -> dict[str, str]:
    return {"name": axis.label} | ({"units": axis.unit} if axis.unit else {})


def _hepdata_place(at: Range | str) -> dict[str, Any]:
    if isinstance(at, str):
        # The validator would take a name such as "1-2" for a range that is badly written.
        return {"value": re.sub(r"(?<=[\d ])-(?= ?[\d.])", "–", at)}
    low, high = map(_number, at)
    if math.isinf(high - low):
        return {"value": f"> {low:g}" if math.isinf(high) else f"< {high:g}"}
    return {"low": low, "high": high}


def _hepdata_value(own: Value) -> dict[str, Any]:
    errors: list[dict[str, Any]] = [
        {"label": name, "symerror": _number(x)} for name, x in own.sources.items() if _number(x)
    ]
    if own.up != own.down:  # near 0 or 1 the sources do not add up to the interval
        errors = [
            {"label": "total", "asymerror": {"minus": -_number(own.down), "plus": _number(own.up)}}
        ]
    elif own.up and not errors:
        errors = [{"label": "total", "symerror": _number(own.up)}]
    return {"value": _number(own.value)} | ({"errors": errors} if errors else {})


def _hepdata(table: Measurement) -> dict[str, Any]:
    return {
        "independent_variables": [
            {"header": _header(axis), "values": [_hepdata_place(at[i]) for at, _ in table.rows]}
            for i, axis in enumerate(table.axes)
        ],
        "dependent_variables": [
            {"header": _header(axis), "values": [_hepdata_value(own[i]) for _, own in table.rows]}
            for i, axis in enumerate(table.quantities)
        ],
    }


def _write_yaml(path: Path, *documents: object) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(f"# {MARK}\n")
        yaml = YAML(typ="safe", pure=True)  # of version 1.1, as HEPData reads it
        yaml.version, yaml.sort_base_mapping_type_on_output = (1, 1), False  # type: ignore[assignment]
        yaml.explicit_start = yaml.explicit_end = True
        yaml.dump_all(documents, file)


def write_tables(tables: Sequence[Measurement], folder: Path) -> None:
    if not tables:
        return
    for name in ("tables", "hepdata"):
        (folder / name).mkdir()
    for table in tables:
        _write_csv(table, folder / "tables" / f"{table.name}.csv")
        (folder / "tables" / f"{table.name}.tex").write_text(_latex(table), "utf-8")
        _write_yaml(folder / "hepdata" / f"{table.name}.yaml", _hepdata(table))
    listed = [
        {
            "name": table.name,
            "description": table.description,
            "keywords": [{"name": "phrases", "values": ["Jet Production", "Quark/gluon tagging"]}],
            "data_file": f"{table.name}.yaml",
        }
        for table in tables
    ]
    comment = {"comment": "Quark and gluon jets, measured with qg_root."}
    _write_yaml(folder / "hepdata" / "submission.yaml", comment, *listed)
