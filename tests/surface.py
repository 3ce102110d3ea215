"""The public surface as a list of facts, and the command reference.

`python tests/surface.py` rewrites public_surface.txt and the reference in docs/commands.md.
It refuses to drop a line of public_surface.txt, since each is a promise.
"""

import dataclasses
import inspect
import re
import sys
from pathlib import Path
from typing import get_args

import typer
from examples import DOCS, commands
from surface_in_use import facts_in_use

import graphstore
from graphstore.analysis.evaluation.methods import methods_for
from graphstore.analysis.exporting import FORMATS
from graphstore.analysis.fit.options import INITS, PRESETS
from graphstore.cli import app
from graphstore.estimators.latent_base import KERNELS
from graphstore.formats.options import INPUT_FORMATS, LABEL_STYLES
from graphstore.graphs.graph import Kind
from graphstore.models.latent.relaxation import Rounding, Solver
from graphstore.models.latent.starts import SupervisedStart

SNAPSHOT = Path(__file__).with_name("public_surface.txt")
COMMANDS_PAGE = DOCS / "commands.md"
GENERATED_BELOW = "<!-- `python tests/surface.py` writes the rest of this page. -->\n"

_PUBLIC_DUNDERS = ("__enter__", "__exit__", "__len__", "_repr_html_", "_repr_svg_")


def facts():
    """An addition adds lines. Any other change takes one away."""
    declared = [*_python_facts(), *_command_facts(), *_choice_facts(), *_view_facts()]
    return list(dict.fromkeys([*declared, *facts_in_use()]))


def pinned():
    return SNAPSHOT.read_text(encoding="utf-8").splitlines()


def pin(current):
    if lost := sorted(set(pinned()) - set(current)):
        sys.exit("\n".join(["Nothing was written, as these promises would be broken:", *lost]))
    SNAPSHOT.write_text("\n".join(current) + "\n", encoding="utf-8")


def commands_page():
    introduction = COMMANDS_PAGE.read_text(encoding="utf-8").partition(GENERATED_BELOW)[0]
    return introduction + GENERATED_BELOW + "\n".join(_reference()) + "\n"


def flags_of(command):
    return [flag for p in command.params if p.param_type_name == "option" for flag in p.opts]


def members_of(kind):
    """The methods and properties that graphstore defines, and the fields of a record."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("graphstore.")]
    names = {name for base in own for name in vars(base)}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    public = (name for name in names if not name.startswith("_") or name in _PUBLIC_DUNDERS)
    # scikit-learn adds these to every estimator.
    return sorted(name for name in public if not re.fullmatch(r"set_(output|\w+_request)", name))


def signature_facts(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"{name}() requires ({', '.join(p.name for p in named if p.default is p.empty)})"
    for position, parameter in enumerate(parameters):
        yield f"{name}() takes {parameter.replace(annotation=parameter.empty)}"
        if parameter.kind == parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}() takes {parameter.name} at position {position}"


def _python_facts():
    for name in graphstore.__all__:
        value = getattr(graphstore, name)
        yield f"graphstore.{name}"
        if inspect.isclass(value):
            yield from _class_facts(name, value)
        elif callable(value):
            yield from signature_facts(f"graphstore.{name}", value)


def _class_facts(name, kind):
    if issubclass(kind, Exception):
        yield from (f"{name} derives from {base.__name__}" for base in kind.__mro__[1:-2])
    if hasattr(kind, "get_params"):  # only an estimator is built by its user
        yield from signature_facts(name, kind)
    for member in members_of(kind):
        if inspect.isfunction(value := getattr(kind, member, None)):
            yield from signature_facts(f"{name}.{member}", value)
        else:
            yield f"{name}.{member}"


def _command_facts():
    yield from (f"graphstore {flag}" for flag in flags_of(typer.main.get_command(app)))
    for name, command in commands().items():
        required = (p.metavar or p.opts[0] for p in command.params if p.required)
        yield f"graphstore {name} requires ({' '.join(required)})"
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        for position, argument in enumerate(arguments):
            yield f"graphstore {name} takes {argument.metavar} at position {position}"
        for option in (p for p in command.params if p not in arguments):
            yield from (f"graphstore {name} {fact}" for fact in _option_facts(option))


def _option_facts(option):
    for flag in option.opts:
        yield flag + " VALUE" * (not option.is_flag)
    flag = option.opts[0]
    if option.multiple:
        yield f"{flag} may be repeated"
    if option.default is not None and not option.is_flag:
        yield f"{flag} is {option.default} by default"
    yield from (f"{flag} may be {choice}" for choice in _choices(option))


def _choices(option):
    return [str(choice) for choice in type(option.default)] if option.name == "format_" else []


def _choice_facts():
    """Typer takes these as any text, so they come from the lists that they are checked against."""
    choices = {
        "--init": INITS,
        "--preset": PRESETS,
        "--input-format": INPUT_FORMATS,
        "--labels": LABEL_STYLES,
        "--what": FORMATS,
        **{f"--output-format of {what}": names for what, names in FORMATS.items()},
        **{f"--methods on {k}": [m.name for m in methods_for(k)] for k in get_args(Kind)},
        "an estimator's kernel": KERNELS,
        "an estimator's rounding": get_args(Rounding),
        "DiscriminativeClustering's solver": get_args(Solver),
        "LatentClassClassifier's init": get_args(SupervisedStart),
    }
    return (f"{option} may be {name}" for option, names in choices.items() for name in names)


def _view_facts():
    with graphstore.open(":memory:") as store:
        views = store.sql("SELECT name FROM sqlite_schema WHERE type = 'view' ORDER BY name").rows
        for (view,) in views:
            for position, column in enumerate(store.sql(f"SELECT * FROM {view}").columns):
                yield f"{view}.{column} at position {position}"


def _reference():
    yield "\n## All commands\n\n| command | does |\n|---|---|"
    for name, command in commands().items():
        yield f"| [`{name}`](#{name}) | {_paragraphs(command)[0].split('. ')[0].rstrip('.')} |"
    for name, command in commands().items():
        yield from _section(name, command)


def _section(name, command):
    paragraphs = _paragraphs(command)
    examples = [text.removeprefix("Example: ") for text in paragraphs if "Example: " in text]
    yield f"\n## {name}\n"
    yield from (f"{text}\n" for text in paragraphs if "Example: " not in text)
    yield "\n".join(["```sh", *examples, "```\n", "| argument or flag | meaning |\n|---|---|"])
    for parameter in command.params:
        cells = (f"`{_usage(parameter)}`", _meaning(parameter))
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _paragraphs(command):
    return [" ".join(text.split()) for text in command.help.split("\n\n")]


def _usage(parameter):
    if parameter.param_type_name == "argument":
        return parameter.metavar
    value = "" if parameter.is_flag else "|".join(_choices(parameter)) or parameter.metavar
    return f"{', '.join(parameter.opts)} {value}".strip()


def _meaning(parameter):
    words = [parameter.help]
    if parameter.param_type_name == "option":
        words += ["Required."] * parameter.required + ["May be repeated."] * parameter.multiple
    if parameter.default is not None and parameter.default is not False:
        words.append(f"Default: `{parameter.default}`.")
    return " ".join(words)


if __name__ == "__main__":
    pin(facts())
    COMMANDS_PAGE.write_text(commands_page(), encoding="utf-8")
