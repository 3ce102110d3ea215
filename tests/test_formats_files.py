"""What holds for every format: detection, containers, damage, limits and streaming."""

import gzip
import io
import random
import re
import zipfile
from itertools import islice
from pathlib import Path

import pytest
from formats_samples import FILES, TU_FILES, essence, notes, read, write

from graphstore.errors import GraphstoreError, InputError, OptionError
from graphstore.formats import limits
from graphstore.formats.options import INPUT_FORMATS, ReadOptions
from graphstore.formats.reading import Reading
from graphstore.graphs.graph import MAX_VERTICES, Record

RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "blank lines at the end": lambda text: (text + "\n\n").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


@pytest.mark.parametrize("name", FILES)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, name):
    clean = essence(read(write(tmp_path, name, FILES[name])))
    for change, resave in RESAVED.items():
        assert essence(read(write(tmp_path, name, resave(FILES[name])))) == clean, change
    assert essence(read(write(tmp_path, "all.zip", zipped({name: FILES[name]})))) == clean


@pytest.mark.parametrize("name", FILES)
def test_content_tells_the_format(tmp_path, name):
    text = FILES[name]
    without_suffix = write(tmp_path, name.split(".")[0], text)
    assert essence(read(without_suffix)) == essence(read(write(tmp_path, name, text)))


def test_the_given_format_overrides_the_suffix(tmp_path):
    path = write(tmp_path, "graphs.csv", FILES["g.gspan"])
    assert [record.name for record in read(path, input_format="gspan")] == ["café"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, encoding):
    path = write(tmp_path, "g.gspan", FILES["g.gspan"].encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert read(path, encoding=encoding)[0].name == "café"


def test_a_folder_is_read_in_natural_order_without_its_clutter(tmp_path):
    for name in ("10.gspan", "2.gspan", ".hidden.gspan"):
        write(tmp_path, name, "t # 0\nv 0 C\n")
    write(tmp_path, "README.md", "# Graphs\n")
    write(tmp_path, "plot.png", b"\x89PNG\r\n\x1a\n\0\0\xff")
    for source in (tmp_path, tmp_path / "*.gspan"):
        assert [r.class_name for r in read(source, class_from_filename=True)] == ["2", "10"]
    assert "plot.png is left out" in notes(tmp_path)


def test_kinds_do_not_mix(tmp_path):
    with pytest.raises(InputError, match="dataset of its own"):
        read([write(tmp_path, name, FILES[name]) for name in ("g.gspan", "r.dbn")])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.gspan", "", "is empty"),
        ("letter.txt", "Dear all,\nhere it is.\n", "--input-format"),
        ("book.xlsx", "PK\x03\x04", "Save the sheet as CSV"),
        ("cut.gspan.gz", gzip.compress(b"t # 0\nv 0 C\n" * 99, mtime=0)[:-9], "damaged"),
    ],
)
def test_an_unreadable_file_gets_cause_and_remedy(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, name, content))


def test_a_missing_file_and_a_wrong_option_are_named(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path / "missing.csv")
    with pytest.raises(OptionError, match="choose one of gspan"):
        ReadOptions(input_format="xls")


def damaged(content, rng):
    at, to = rng.randrange(len(content)), rng.randrange(len(content))
    return rng.choice(
        [
            content[:at],
            content[:at] + bytes([rng.randrange(256)]) + content[at + 1 :],
            content[:at] + bytes([rng.choice(b'019-.,"<>()[]{} \n\t#')]) + content[at + 1 :],
            content[:at] + content[at + rng.randrange(1, 12) :],
            content[:at] + content[to:],
        ]
    )


def check_sound_or_refused(source):
    try:
        entries = read(source)
    except GraphstoreError:
        return
    for graph in (entry.graph for entry in entries if isinstance(entry, Record)):
        pairs = {(a, b) for a, b, _ in graph.edges}
        assert len(pairs) == len(graph.edges)
        assert all(0 <= a < b < len(graph.vertex_labels) for a, b in pairs)


DAMAGE_ROUNDS = 80
WHOLE = {name: text.encode() for name, text in FILES.items()} | {
    "g.gspan.gz": gzip.compress(FILES["g.gspan"].encode(), mtime=0),
    "tu.zip": zipped(TU_FILES),
}


@pytest.mark.parametrize("name", WHOLE)
def test_a_damaged_file_gives_sound_graphs_or_a_clear_error(tmp_path, name):
    rng = random.Random(name)
    for _ in range(DAMAGE_ROUNDS):
        saved_as = rng.choice([name, "no-suffix"])
        check_sound_or_refused(write(tmp_path, saved_as, damaged(WHOLE[name], rng)))


@pytest.mark.parametrize("name", TU_FILES)
def test_a_damaged_tu_file_gives_sound_graphs_or_a_clear_error(tmp_path, name):
    rng = random.Random(name)
    for part, text in TU_FILES.items():
        write(tmp_path, part, text)
    for _ in range(DAMAGE_ROUNDS):
        write(tmp_path, name, damaged(TU_FILES[name].encode(), rng))
        check_sound_or_refused(tmp_path)


@pytest.mark.parametrize(
    ("name", "start", "vertex"),
    [
        ("g.gspan", "t # 0\n", "v {} C\n"),
        ("g.gml", "graph [\n", "node [ id {} ]\n"),
        ("g.graphml", "<graphml><graph>\n", '<node id="{}"/>\n'),
    ],
)
def test_too_many_vertices_are_refused_before_the_graph_ends(tmp_path, name, start, vertex):
    text = start + "".join(map(vertex.format, range(MAX_VERTICES + 1))) + "\n" * 2**15 + "<<broken"
    with pytest.raises(InputError, match="limit of 65,535 vertices"):
        read(write(tmp_path, name, text))


def test_a_label_may_reach_its_limit_and_no_more(tmp_path):
    label = "x" * limits.MAX_LABEL_CHARACTERS
    assert read(write(tmp_path, "g.gspan", f"v 0 {label}"))[0].graph.vertex_labels == [label]
    with pytest.raises(InputError, match="limit of 1,000 characters"):
        read(write(tmp_path, "g.gspan", f"v 0 {label}x"))


def test_an_archive_that_unpacks_too_far_is_refused(tmp_path):
    text = (b"#" * 2**16 + b"\n") * (limits.ALWAYS_UNPACKED_BYTES // 2**16 + 1)
    with pytest.raises(InputError, match="250 times its size"):
        read(write(tmp_path, "g.gspan.gz", gzip.compress(text)))


@pytest.mark.parametrize("name", ["g.gspan", "g.jsonl", "r.dbn", "r.ct", "r.sto", "m.csv", "m.sdf"])
def test_the_first_graphs_come_before_the_end_is_read(tmp_path, name):
    entries = iter(Reading(write(tmp_path, name, FILES[name] * 600 + "\0"), ReadOptions()))
    assert len(list(islice(entries, 3))) == 3
    with pytest.raises(InputError, match="NUL"):
        list(entries)


def test_each_sample_in_the_docs_is_detected_and_read(tmp_path):
    page = (Path(__file__).parents[1] / "docs/formats.md").read_text()
    samples = dict(re.findall(r"(?ms)^```([a-z-]+)\n(.*?)^```", page))
    assert set(samples) == set(INPUT_FORMATS) - {"tu", "json"}
    for name, text in samples.items():
        path = write(tmp_path, "sample", text)
        (record,) = read(path, fold=True)
        assert record.graph.vertex_labels, name
        assert [record] == read(path, fold=True, input_format=name), name
