"""The nodes of correctionlib's schema v2. The JSON is written directly, so nothing is imported."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

Json = dict[str, Any]
Node = float | Json

INPUTS = {
    "variation": ("string", "nominal, up or down"),
    "sample": ("string", "a sample of the fit, or pooled"),
    "working_point": ("int", "the quark efficiency in percent"),
    "pt": ("real", "the jet's pT in GeV"),
    "abs_y": ("real", "the jet's absolute rapidity"),
    "nsd": ("real", "qg_nSD"),
    "nsd_int": ("int", "qg_nSD"),
    "score": ("real", "qg_score"),
}


class Ranges(Protocol):
    pt: tuple[float, float]
    abs_y: tuple[float, float]


B = TypeVar("B", bound=Ranges)
K = TypeVar("K", str, int)


def binning(name: str, edges: Sequence[float], content: Sequence[Node], flow: Node | str) -> Node:
    return {"nodetype": "binning", "input": name, "edges": edges, "content": content, "flow": flow}


def category(name: str, content: Mapping[K, Node]) -> Node:
    items = [{"key": key, "value": value} for key, value in content.items()]
    return {"nodetype": "category", "input": name, "content": items}


def over_bins(nodes: Sequence[tuple[B, Node]], missing: Node) -> Node:
    """Each bin's node, by |y| and pT."""

    def along(
        axis: str,
        pairs: Sequence[tuple[B, Node]],
        inner: Callable[[Sequence[tuple[B, Node]]], Node],
    ) -> Node:
        ranges = [getattr(bin, axis) for bin, _ in pairs]
        edges = sorted({float(edge) for own in ranges for edge in own})
        inside = [
            [pair for pair, (low, high) in zip(pairs, ranges, strict=True) if low <= edge < high]
            for edge in edges[:-1]
        ]
        return binning(axis, edges, [inner(own) if own else missing for own in inside], missing)

    if not nodes:
        return missing
    return along("abs_y", nodes, lambda row: along("pt", row, lambda own: own[0][1]))


def correction(
    name: str, text: str, inputs: str, data: Node, known: Mapping[str, tuple[str, str]] = INPUTS
) -> Json:
    """`inputs` are keys of `known`, with spaces between them."""
    variables = [
        {"name": key, "type": known[key][0], "description": known[key][1]} for key in inputs.split()
    ]
    head = {"name": name, "description": text, "version": 1}
    return head | {"inputs": variables, "output": {"name": name, "type": "real"}, "data": data}


def correction_set(description: str, corrections: Sequence[Json]) -> Json:
    return {"schema_version": 2, "description": description, "corrections": corrections}
