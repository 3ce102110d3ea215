"""How to read an input. Light to import, so that `--help` can list the choices."""

import codecs
import os
from dataclasses import dataclass

from graphstore.errors import OptionError

FilePath = str | os.PathLike[str]

INPUT_FORMATS = (
    "gspan",
    "tu",
    "csv",
    "smiles",
    "sdf",
    "dot-bracket",
    "fasta",
    "ct",
    "bpseq",
    "stockholm",
    "graphml",
    "gml",
    "json",
    "jsonl",
    "edge-list",
)
OUTPUT_FORMATS = ("gspan", "graphml", "jsonl", "smiles")
LABEL_STYLES = ("plain", "rich")

# Values of `vertex_label` and `edge_label` that name no attribute.
DEGREE = "degree"
NO_LABEL = "none"


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to the reader, which reports what it chose."""

    input_format: str | None = None
    labels: str = "rich"
    class_column: str | None = None
    class_from_filename: bool = False
    name_column: str | None = None
    smiles_column: str | None = None
    vertex_label: str | None = None
    edge_label: str | None = None
    largest_fragment: bool = False
    fold: bool = False
    strict: bool = False
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.input_format not in (None, *INPUT_FORMATS):
            raise OptionError(
                f"Unknown input format {self.input_format!r}: "
                f"choose one of {', '.join(INPUT_FORMATS)}."
            )
        if self.labels not in LABEL_STYLES:
            raise OptionError(f"Unknown labels {self.labels!r}: choose plain or rich.")
        if self.class_column is not None and self.class_from_filename:
            raise OptionError("Give --class-column or --class-from-filename, not both.")
        for option in (
            "class_column",
            "name_column",
            "smiles_column",
            "vertex_label",
            "edge_label",
        ):
            value = getattr(self, option)
            if value is not None and not (isinstance(value, str) and value.strip()):
                raise OptionError(f"--{option.replace('_', '-')} needs a name, not {value!r}.")
        try:
            "a".encode(codecs.lookup(self.encoding).name)
        except (LookupError, TypeError, UnicodeError):
            raise OptionError(
                f"Unknown encoding {self.encoding!r}: try utf-8, cp1252 or utf-16."
            ) from None
