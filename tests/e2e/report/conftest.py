import shutil
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from ledger import Ledger
from ledger.audit.report.gathering import gather
from ledger.chain.scope import Scope
from ledger.chain.warehouse import Warehouse
from ledger.config.policy import Policy
from ledger_cli.session import log
from support.events import answered, append, at, delegation, event, saw, told


class Page(HTMLParser):
    """What a viewer makes of a document: its elements, and the text of each kind of element."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.pieces = [], []
        self.feed(html)
        self.tags = [tag for tag, _ in self.elements]
        self.text = " ".join("".join(text for tag, text in self.pieces if tag != "style").split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.pieces.append((self.lasttag, text))

    def first(self, tag):
        return next(text for inside, text in self.pieces if inside == tag)


@pytest.fixture
def page():
    return lambda report, **options: Page(report.as_html(**options))


@pytest.fixture(params=["html", "markdown"])
def view(request, page):
    """Shows a report in each format that is for people."""
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    if request.param == "html":
        return page
    return lambda report, **options: Page(markdown.render(report.as_markdown(**options)))


@pytest.fixture(scope="session")
def gathered():
    return {}


@pytest.fixture
def make_report(ledger, home, gathered):
    """A report takes a second or two, so the same question to a log with the same root is asked once."""

    def make(*frameworks, policy=None, **scope):
        with log(home) as opened:
            with opened.snapshot() as snapshot:
                question = repr((snapshot.frontier().root(), frameworks, policy, scope))
            if question not in gathered:
                with Warehouse(opened, Scope(**scope), Policy(**policy or {})) as warehouse:
                    gathered[question] = gather(warehouse, frameworks)
        return gathered[question]

    return make


@pytest.fixture
def late_answer(late_answer_original, home):
    shutil.copytree(late_answer_original, home)


@pytest.fixture(scope="session")
def late_answer_original(tmp_path_factory):
    events = (
        event("task.started", "lead", agent="lead", runtime="shop", host="till", time=at(0)),
        told("lead", "Use commas.", author="human", time=at(1)),
        *(each | {"time": at(2)} for each in delegation("lead", "reviewer")),
        told("lead", "Use semicolons.", author="human", time=at(3)),
        answered("reviewer", time=at(4)),
        saw("lead", time=at(5)),
    )
    with Ledger.open(tmp_path_factory.mktemp("late") / "home", url="") as ledger:
        append(ledger, *events)
    return ledger.home
