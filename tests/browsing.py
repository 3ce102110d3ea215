"""A real Chromium, and a small store whose every text would do harm if it were taken for markup."""

import shutil
from contextlib import contextmanager

import networkx as nx
import pytest
from planted import planted_graphs

import graphstore

PHONE, DESKTOP = 360, 1280
MARKUP = '</title></style><b id="markup">\'&amp;{{7*7}}'
ESCAPE, SPELLED_OUT = "\x1b[31m", "\\x1b[31m"
DATASET, RUN = f"set {MARKUP}", f"run {MARKUP}"


def awkward_graphs():
    graphs = planted_graphs(groups=3, each=12, background=5, motif=6)
    for index, graph in enumerate(graphs):
        labels = nx.get_node_attributes(graph, "label")
        nx.set_node_attributes(graph, {v: f'<b id="markup">{labels[v]}' for v in labels}, "label")
        graph.graph["name"] = f"={index}{ESCAPE}{MARKUP}" + "W" * 60
        graph.graph["class"] = f'<b id="markup">{index % 3}'
        graph.graph |= {"weight": 10 * (index % 3) + index / 100, MARKUP: MARKUP + str(index % 2)}
    return graphs


def awkward_store(path):
    with graphstore.open(path) as store:
        dataset = store.add_dataset(DATASET, awkward_graphs())
        dataset.fit(clusters=3, name=RUN, max_edges=3, jobs=1)
    return path


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        names = ("chromium", "chromium-browser", "google-chrome", driver.chromium.executable_path)
        program = next(filter(None, map(shutil.which, names)), None)
        if program is None:
            pytest.skip("needs Chromium, on the PATH or from `playwright install chromium`")
        yield driver.chromium.launch(executable_path=program)


@contextmanager
def watched_page(browser, own, width=DESKTOP):
    """Fails on any console error, and on any request that does not start with `own`."""
    page, problems = browser.new_page(viewport={"width": width, "height": 800}), []

    def let_through_own(route):
        if route.request.url.startswith(own):
            route.continue_()
        else:
            problems.append(route.request.url)
            route.abort()

    page.route("**/*", let_through_own)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", problems.append)
    yield page
    page.close()
    assert problems == []


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")
