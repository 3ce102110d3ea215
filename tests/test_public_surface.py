"""What users may rely on only grows, and the reference pages name all of it."""

import dataclasses
import inspect
import re

import pytest
import surface

import graphstore
from graphstore import errors

REGENERATE = "Run: python tests/surface.py"


def test_the_surface_is_what_is_pinned():
    pinned, current = set(surface.pinned()), set(surface.facts())
    assert sorted(pinned - current) == [], "Programs rely on these. Bring them back."
    assert sorted(current - pinned) == [], REGENERATE


def test_pinning_adds_lines_and_drops_none(tmp_path, monkeypatch):
    monkeypatch.setattr(surface, "SNAPSHOT", tmp_path / "pinned.txt")
    surface.SNAPSHOT.write_text("old\n")
    surface.pin(["old", "new"])
    with pytest.raises(SystemExit, match="broken:\nold"):
        surface.pin(["new", "newer"])
    assert surface.pinned() == ["old", "new"]


@pytest.mark.parametrize(
    ("later", "is_compatible"),
    [
        (lambda a, b=1, *, c=2, d=3: None, True),
        (lambda a, b=1, c=2: None, True),
        (lambda a, b=1: None, False),
        (lambda a, b=5, *, c=2: None, False),
        (lambda a, *, b=1, c=2: None, False),
        (lambda a, d=3, b=1, *, c=2: None, False),
        (lambda a, b=1, *, c=2, d: None, False),
        (lambda x, b=1, *, c=2: None, False),
    ],
)
def test_only_a_change_that_breaks_callers_loses_a_fact(later, is_compatible):
    before = set(surface.signature_facts("f", lambda a, b=1, *, c=2: None))
    assert (before <= set(surface.signature_facts("f", later))) == is_compatible


def test_every_error_is_public():
    names = [name for name, value in vars(errors).items() if inspect.isclass(value)]
    assert set(names) - set(graphstore.__all__) == {"ModuleType"}


def test_the_command_reference_is_current():
    assert surface.COMMANDS_PAGE.read_text(encoding="utf-8") == surface.commands_page(), REGENERATE


def test_the_api_reference_has_every_name_and_member():
    page = surface.COMMANDS_PAGE.with_name("api.md").read_text(encoding="utf-8")
    quoted = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    names = set(graphstore.__all__)
    for kind in (getattr(graphstore, name) for name in graphstore.__all__):
        if inspect.isclass(kind) and not hasattr(kind, "get_params"):  # estimators have own pages
            names |= {member for member in surface.members_of(kind) if member[0] != "_"}
    assert sorted(names - quoted) == []


def test_records_show_no_private_field_and_promise_no_order():
    records = filter(dataclasses.is_dataclass, (getattr(graphstore, n) for n in graphstore.__all__))
    for record in records:
        assert all(f.kw_only and f.name[0] != "_" for f in dataclasses.fields(record)), record
