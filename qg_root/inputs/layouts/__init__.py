"""Finds, from column names alone, the ways in which a file may be read.

A layout is a module with `collections(schema)`, which gives the candidates for each jet
collection that it recognises. To add one, write it and list it in LAYOUTS.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from qg_root.inputs.layouts import bare, delphes, nano, nested, one_jet, particles
from qg_root.inputs.layouts.absent import no_constituents
from qg_root.inputs.layouts.candidate import Candidate, Schema, event_ids, weight
from qg_root.schema.errors import UserError, suggest
from qg_root.schema.reading import Columns, Reading

LAYOUTS = (nano, delphes, one_jet, nested, particles)


def collections(schema: Schema) -> dict[str, list[Candidate]]:
    """The most usual first."""
    found: dict[str, list[Candidate]] = {}
    for layout in LAYOUTS:
        for jets, options in layout.collections(schema).items():
            found.setdefault(jets, []).extend(replace(option, jets=jets) for option in options)
    return dict(sorted(found.items(), key=lambda item: item[1][0].rank))


def linked(schema: Schema) -> dict[str, list[Candidate]]:
    """The collections that may be taken without being asked for."""
    return {jets: found for jets, found in collections(schema).items() if not found[0].on_request}


def _by_jets(schema: Schema) -> list[list[Candidate]]:
    """The candidates for each set of jets, which may have several lists of constituents."""
    alike: dict[object, list[Candidate]] = {}
    for name, options in linked(schema).items():
        alike.setdefault((options[0].columns.jets.pt or name, options[0].rank), []).extend(options)
    return list(alike.values())


def _named(schema: Schema, jets: str | None) -> list[Candidate]:
    known = collections(schema)
    if jets in known:
        return known[jets]
    if not linked(schema):
        raise UserError(no_constituents(schema, list(known)), setting="jets")
    if jets:
        names = ", ".join(linked(schema))
        raise UserError(
            f"'{jets}' has no constituents here; set input.jets to one of: {names}", setting="jets"
        )
    return _by_jets(schema)[0]


def candidates(schema: Schema, reading: Reading, tagger: str | None = None) -> list[Candidate]:
    """Every way to read the jets that `reading` names, or else the most usual ones.

    Given a `tagger`, which is an expression, the jets are read without their constituents.
    """
    if columns := reading.columns:
        if tagger and columns.jets.pt and (columns.jets.eta or columns.jets.y):
            own = columns.jets.model_copy(update={"n_constituents": None})
            columns = Columns(link="none", jets=own, event=columns.event)
        elif columns.link == "none":
            raise UserError("input.columns names no constituents, and this command needs them")
        for name in column_names(columns):
            require_column(schema, name, "input.columns")
        columns = columns.model_copy(update={"event": columns.event or event_ids(schema)})
        jets = columns.jets.pt and columns.jets.pt[:-2]
        option = Candidate("columns from the config", columns, weight=weight(schema, jets))
        return [option.without_puppi() if reading.puppi is False else option]
    if tagger:
        return [bare.candidate(schema, reading.jets, tagger)]
    options = _named(schema, reading.jets)
    return [option.without_puppi() for option in options if option.puppi] + options


def rivals(schema: Schema, reading: Reading) -> tuple[Candidate, ...]:
    """One candidate for each other set of jets that could be meant."""
    if reading.columns or reading.jets:
        return ()
    usual, *others = (options[0] for options in _by_jets(schema))
    return tuple(other for other in others if other.rank.generated == usual.rank.generated)


def with_puppi(options: Sequence[Candidate], puppi: bool | None) -> list[Candidate]:
    """Those that agree with input.puppi."""
    kept = [o for o in options if puppi in (None, o.puppi or o.stored_weighted)]
    if kept:
        return kept
    if puppi:
        raise UserError("input.puppi is true, but the constituents have no weights; remove the key")
    raise UserError(
        "input.puppi is false, but these constituents are stored with their PUPPI weights "
        "applied, which cannot be undone; remove the key"
    )


def column_names(columns: Columns) -> Iterator[str]:
    for section in (columns, columns.jets, *columns.constituents):
        yield from (
            v for k, v in section.model_dump().items() if isinstance(v, str) and k != "link"
        )
    yield from columns.event


def require_column(schema: Schema, name: str, key: str) -> None:
    if name not in schema:
        hint = suggest(name, schema) or " Check the name against the file's branches."
        raise UserError(f"there is no column of numbers '{name}', which {key} names.{hint}")


__all__ = ["Candidate", "Schema"]
