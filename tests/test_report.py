import html
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import closing

import networkx as nx
import pytest
from browsing import (
    DATASET,
    DESKTOP,
    MARKUP,
    PHONE,
    RUN,
    SPELLED_OUT,
    awkward_store,
    chromium,
    overflow,
    watched_page,
)
from planted import planted_graphs
from running import cli, cli_error, query
from small_stores import change

import graphstore
from graphstore.analysis.queries import find_run
from graphstore.drawing.svg import GLOW
from graphstore.errors import GraphstoreError
from graphstore.report.cards import cards_of
from graphstore.report.page import run_html, write_report
from graphstore.report.source import Source
from graphstore.storage.database import Database

pytestmark = pytest.mark.filterwarnings("ignore::graphstore.errors.GraphstoreWarning")

WITHOUT_EXTRAS = """import sys
sys.modules.update(dict.fromkeys(["rdkit", "RNA", "Bio", "datasette", "distributed"]))
from graphstore.cli import main
main()"""


def report_of(store, path=None, run=None):
    with closing(Database(store)) as database:
        return write_report(database, find_run(database, run), path)


def fragment_of(store):
    with closing(Database(store)) as database:
        return run_html(database, find_run(database, None))


def rows_of(page, section):
    rows = page.locator(f"#{section} tbody tr").all()
    return [row.locator("td").all_inner_texts() for row in rows]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return awkward_store(tmp_path_factory.mktemp("report") / "my study.db")


@pytest.fixture(scope="module")
def report(store):
    return report_of(store)


@pytest.fixture
def copy(store, tmp_path):
    return shutil.copyfile(store, tmp_path / store.name)


@pytest.fixture
def page(browser, report):
    with watched_page(browser, report.as_uri()) as page:
        page.goto(report.as_uri())
        yield page


@pytest.mark.parametrize("width", [PHONE, DESKTOP])
def test_the_report_fits_and_every_link_leads_to_its_section(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert overflow(page) <= 0
    links = page.locator("nav a").all()
    assert len(links) == 7 + 3
    for link in links:
        link.click()
        heading = page.locator(f"{link.get_attribute('href')} h2").bounding_box()
        bar = page.locator("nav").bounding_box()
        assert bar["y"] + bar["height"] <= heading["y"] < 800
    assert page.evaluate("[...document.links].every(a => document.getElementById(a.hash.slice(1)))")
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 4


def test_users_text_stays_text(page, report):
    assert page.locator("#markup").count() == 0
    assert page.title() == f"{DATASET}: {RUN}"
    assert page.inner_text("h1") == DATASET
    assert SPELLED_OUT + MARKUP in page.locator(".members b").first.inner_text()
    assert MARKUP in page.locator(".property h3").all_inner_texts()
    assert "\x1b" not in report.read_text()


def test_each_cluster_shows_the_stores_figures_and_its_own_members(page, store):
    for cluster, size, core in query(store, "SELECT cluster, size, core FROM v_clusters"):
        section = page.locator(f"#cluster-{cluster}")
        assert f"{size} graphs" in section.locator("header").inner_text()
        assert section.locator(".core code").text_content()[:100] == core[:100]
        sql = """SELECT frequency_inside, frequency_outside FROM v_cluster_patterns
            WHERE cluster = ? AND rank = 1"""
        shares = [f"{share:.0%}" for share in query(store, sql, cluster)[0]]
        assert section.locator(".leading .meter b").all_inner_texts()[:2] == shares
        names = query(store, "SELECT name FROM v_assignments WHERE cluster = ?", cluster)
        shown = {name.split("\\")[0] for name in section.locator(".members b").all_inner_texts()}
        assert len(shown) == 4
        assert shown <= {name.split("\x1b")[0] for (name,) in names}
        assert section.locator(f'.members svg:has([stroke="{GLOW}"])').count() == 4


def test_the_tables_agree_with_sql(page, store):
    codes = [code.get_attribute("title") for code in page.locator("#heat code").all()]
    sql = """SELECT 100 * avg(graph_id IN (SELECT graph_id FROM v_occurrences
        JOIN v_patterns USING (pattern_id) WHERE code = ?)) FROM v_assignments GROUP BY cluster"""
    assert len(codes) >= 3
    assert rows_of(page, "heat") == [[f"{p:.0f}" for (p,) in query(store, sql, c)] for c in codes]
    classes = page.locator("#classes thead th").all_inner_texts()[1:]
    sql = "SELECT sum(class = ?) FROM v_assignments GROUP BY cluster"
    columns = [[str(count) for (count,) in query(store, sql, name)] for name in classes]
    assert rows_of(page, "classes") == [list(row) for row in zip(*columns, strict=True)]
    sql = """SELECT avg(value) FROM v_assignments JOIN v_properties USING (graph_id)
        WHERE key = 'weight' GROUP BY cluster"""
    means = [float(row[-1]) for row in rows_of(page, "properties") if len(row) == 3]
    assert means == pytest.approx([mean for (mean,) in query(store, sql)], rel=1e-3)


def test_the_map_puts_planted_groups_apart_and_can_be_coloured_by_class(page):
    read = """points => points.map(p =>
        [p.cx.baseVal.value, p.cy.baseVal.value, getComputedStyle(p).fill])"""
    by_cluster = page.eval_on_selector_all("#map circle", read)
    page.check("#by-class")
    by_class = page.eval_on_selector_all("#map circle", read)
    assert not {point[2] for point in by_cluster} & {point[2] for point in by_class}
    places = {complex(x, y): colour for x, y, colour in by_class}
    nearest = {p: min(places.keys() - {p}, key=lambda other: abs(other - p)) for p in places}
    assert len(by_class) == 36
    assert sum(places[p] == places[q] for p, q in nearest.items()) >= 0.9 * len(places)


@pytest.mark.slow
def test_the_command_repeats_the_run(page, copy):
    program, *arguments = shlex.split(page.text_content("#command"))
    assert program == "graphstore"
    cli(*arguments, "--name", "again", cwd=copy.parent)
    for sql in (
        "SELECT cluster FROM v_assignments WHERE run = ? ORDER BY graph_id",
        "SELECT options, round(objective, 9) FROM v_runs WHERE run = ?",
    ):
        assert query(copy, sql, "again") == query(copy, sql, RUN)


@pytest.mark.slow
def test_the_same_run_gives_the_same_file(report, copy):
    assert cli("report", copy).stdout == f"{copy.with_suffix('.html')}\n"
    assert copy.with_suffix(".html").read_bytes() == report.read_bytes()


def test_no_store_and_no_unnamed_file_is_replaced(store, copy, tmp_path):
    link, page = tmp_path / "link.html", copy.with_suffix(".html")
    link.symlink_to(copy)
    page.write_text("my own page")
    before = copy.read_bytes(), store.read_bytes()
    for path in (copy, link, store, f"{copy}-wal", tmp_path, tmp_path / "absent" / "a.html", None):
        with pytest.raises(GraphstoreError, match=r"is a store|Cannot write|not a report"):
            report_of(copy, path)
    assert (copy.read_bytes(), store.read_bytes()) == before
    assert page.read_text() == "my own page"
    assert set(tmp_path.iterdir()) == {copy, link, page}


def test_an_unfinished_run_has_no_report_but_shows_in_a_notebook(copy):
    with graphstore.open(copy) as store, pytest.raises(GraphstoreError, match="max-work"):
        store.dataset(DATASET).mine(min_support=1, max_work=10, jobs=1)
    assert "resume" in cli_error("report", copy)
    assert "failed" in fragment_of(copy)


def test_a_mine_run_shows_its_patterns_by_size(browser, copy):
    with graphstore.open(copy) as store:
        store.dataset(DATASET).mine(min_support=12, max_edges=2, name="mined", jobs=1)
    report = report_of(copy)
    with watched_page(browser, report.as_uri(), PHONE) as page:
        page.goto(report.as_uri())
        assert overflow(page) <= 0
        commonest = page.locator(".patterns figure:first-child .meter span").all_inner_texts()
        sql = "SELECT max(support) FROM v_patterns WHERE run = 'mined' GROUP BY edges"
        assert commonest == [str(support) for (support,) in query(copy, sql)]
        assert "by class" in page.inner_text("#heat h2")
        assert page.text_content("#command").startswith("graphstore mine")
    assert fragment_of(copy).count("<svg") == 6


def test_a_train_run_shows_its_held_out_figures(copy):
    with graphstore.open(copy) as store:
        store.dataset(DATASET).train(3, folds=2, max_edges=2, jobs=1)
    text = report_of(copy).read_text()
    ((accuracy,),) = query(
        copy, "SELECT summary ->> 'held_out_accuracy' FROM v_runs WHERE kind = 'train'"
    )
    assert f"Held out accuracy</dt><dd>{accuracy:.4g}<" in text
    assert text.count('<section class="cluster"') == 3
    assert "adjusted Rand" not in text


def test_a_tile_gives_the_share_of_the_clusters_own_class(tmp_path):
    graphs = planted_graphs(groups=2, each=10, background=1, motif=3)
    for number, graph in enumerate(graphs):
        graph.graph["class"] = "rare" if number in (0, 2, 4) else "common"
    with graphstore.open(tmp_path / "study.db") as store:
        run = store.add_dataset("d", graphs).fit(2, starts=1, max_edges=2, jobs=1)
        change(store.path, "UPDATE clusters SET class = 'common'")
        cards = cards_of(Source(store._database, run._row))
        assert sorted(card.featured_class.size for card in cards) == [7, 10]
        change(store.path, "UPDATE clusters SET class = NULL")
        cards = cards_of(Source(store._database, run._row))
        assert sorted(card.featured_class.size for card in cards) == [3, 10]


def test_a_notebook_shows_each_cluster(browser, store):
    with watched_page(browser, "about:", PHONE) as page:
        page.set_content(fragment_of(store))
        assert overflow(page) <= 0
        assert page.locator("#markup, style, script").count() == 0
        assert page.locator("svg").count() == 3 * 4
        assert RUN in page.inner_text("body")


@pytest.mark.slow
def test_past_thirty_clusters_each_gets_one_drawing(tmp_path):
    graphs = planted_graphs(groups=40, each=3, background=1, motif=4)
    with graphstore.open(tmp_path / "many.db") as store:
        store.add_dataset("many", graphs).fit(clusters=40, starts=1, max_edges=2, jobs=1)
    text = report_of(tmp_path / "many.db").read_text()
    assert re.findall(r'id="cluster-(\d+)"', text) == [*map(str, range(40))]
    assert text.count('<section class="cluster"') == 30
    assert text.partition('id="smaller"')[2].partition("</section>")[0].count("<svg") <= 10
    assert "(28 others)" in text


@pytest.mark.parametrize("graphs", [[nx.path_graph(2)], [nx.path_graph(3)] * 8 + [nx.Graph()]])
def test_a_dataset_with_nothing_to_tell_apart_has_a_report(tmp_path, graphs):
    with graphstore.open(tmp_path / "plain.db") as store:
        dataset = store.add_dataset("plain", graphs)
        dataset.fit(clusters=min(2, len(graphs)), name="fit", jobs=1)
        dataset.mine(min_support=100, name="mine", jobs=1)
    assert 'id="cluster-0"' in report_of(tmp_path / "plain.db", run="fit").read_text()
    assert "No pattern is that frequent" in report_of(tmp_path / "plain.db", run="mine").read_text()


def test_a_tile_names_the_class_that_its_cluster_is_rich_in(tmp_path):
    graphs = planted_graphs(groups=2, each=10, background=1, motif=5)
    rare = [graph for graph in graphs if graph.graph["class"] == graphs[0].graph["class"]][:4]
    for graph in graphs:
        graph.graph["class"] = "active" if graph in rare else "inactive"
    with graphstore.open(tmp_path / "rare.db") as store:
        store.add_dataset("rare", graphs).fit(clusters=2, max_edges=2, jobs=1)
    text = report_of(tmp_path / "rare.db").read_text()
    assert ">40% in class active, against 20% of all<" in text
    assert ">100% in class inactive<" in text


def test_rna_is_drawn_as_structures(tmp_path):
    hairpin = "((((....))))"
    shapes = [hairpin * 2, f"(((..{hairpin * 3}..)))"]
    records = (f">rna{n}\n{'A' * len(shape)}\n{shape}\n" for n, shape in enumerate(shapes * 4))
    (tmp_path / "rna.dbn").write_text("".join(records))
    with graphstore.open(tmp_path / "rna.db") as store:
        store.add_dataset("rna", tmp_path / "rna.dbn").fit(clusters=2, jobs=1)
    text = report_of(tmp_path / "rna.db").read_text()
    assert "24 bases, 2 stems" in text
    assert "46 bases, 4 stems" in text


def test_the_demo_writes_its_report_with_no_extra(tmp_path):
    command = [sys.executable, "-c", WITHOUT_EXTRAS, "demo"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "demo.html" in process.stderr
    text = html.unescape((tmp_path / "demo.html").read_text())
    cores = query(tmp_path / "demo.db", "SELECT core_smarts FROM v_clusters")
    assert len(cores) == 4
    assert all(smarts in text for (smarts,) in cores)
    assert text.count("<mark>core</mark>") >= 12
