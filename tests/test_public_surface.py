"""What users may rely on only grows, and the reference pages name all of it."""

import dataclasses
import inspect
import re

import pytest
import surface

import graphstore
from graphstore import errors

REGENERATE = "Run: python tests/surface.py"


def test_nothing_that_was_public_has_gone_or_changed():
    promised = surface.SNAPSHOT.read_text(encoding="utf-8").splitlines()
    assert promised
    assert sorted(set(promised) - set(surface.facts())) == []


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


def test_the_command_reference_has_every_command_and_flag():
    parts = re.split(r"(?m)^## (.*)$", surface.COMMANDS_PAGE.read_text(encoding="utf-8"))
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    for name, command in surface.commands().items():
        assert name in sections, REGENERATE
        usages = " ".join(re.findall(r"(?m)^\| `(.*?)`", sections[name]))
        listed = re.findall(r"(?<!\S)--?[a-z][a-z-]*", usages)
        assert sorted(listed) == sorted(surface.flags_of(command)), f"{name}. {REGENERATE}"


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
