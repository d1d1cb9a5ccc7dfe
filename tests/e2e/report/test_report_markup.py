from base64 import b64encode
from hashlib import sha256

import pytest
from markdown_it import MarkdownIt

from ledger.render.text import inline, markdown_code
from support.events import answered, append, event, saw, told

HOSTILE = (
    "</q><script>x()</script><img src=x> ![i](x) [l](x) <https://a.example> www.a.example a@a.example "
    "**b** ~~s~~ &amp; `` ` \\| | {{ 7 }}\n\n# h\n|-|\\"
)


def record(ledger, task, text):
    name = text.replace("\n", " ")
    append(
        ledger,
        event("task.started", task, agent=name, runtime=name, host=name),
        told(task, text),
        event("task.spawned", task, child=f"{task}-child", agent=name),
        told(f"{task}-child", text),
        told(task, text),
        *(answered(f"{task}-child", f"{task}-{number}", text=text) for number in (1, 2)),
        *(saw(task, f"{task}-{number}") for number in (1, 2)),
    )


def test_hostile_text_adds_no_element_and_stays_readable(ledger, make_report, view):
    def shown(task, text):
        record(ledger, task, text)
        late = make_report(task=task).chapters[0].causes[0].findings[0]
        closing = {"finding": late.finding, "rule": late.rule, "person": text.replace("\n", " ")}
        append(ledger, event("finding.acknowledged", late.task, reason=text, **closing))
        return view(make_report(task=task))

    plain, hostile = shown("plain", "Work."), shown("hostile", HOSTILE)
    assert hostile.tags == plain.tags
    assert hostile.text.count(" ".join(inline(HOSTILE).split())) >= 4


def test_a_hostile_filter_stays_text(make_report, view):
    assert view(make_report(project=HOSTILE)).tags == view(make_report(project="plain")).tags


def test_invisible_characters_are_spelled_out(ledger, make_report, view):
    append(
        ledger,
        told("lead", "a\x00\x1b\u202e\u200b\ud800z"),
        event("events.dropped", "lead", count=1),
    )
    assert r"a\x00\x1b\u202e\u200b\ud800z" in view(make_report()).text


@pytest.mark.parametrize("text", ["`", "``a`", " a ", "a|b", "\\|", "a\\\\|b\\", "www.a.example", "<b>"])
def test_a_table_cell_holds_any_text_as_one_code_span(text):
    tokens = MarkdownIt().enable("table").parse(f"| {markdown_code(text, in_table=True)} |\n|---|")
    spans = [(child.type, child.content) for token in tokens for child in token.children or ()]
    assert spans == [("code_inline", text)]


def test_the_page_loads_nothing_and_allows_only_its_own_styles(late_answer, make_report, page):
    shown = page(make_report("soc2"))
    attributes = [each for _, each in shown.elements]
    digest = b64encode(sha256(shown.first("style").encode()).digest()).decode()
    policy = next(each["content"] for each in attributes if "http-equiv" in each)
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert not {"script", "link", "img", "iframe"} & set(shown.tags)
    assert not {"src", "style"} & {name for each in attributes for name in each}
    anchors = {f"#{each['id']}" for each in attributes if "id" in each}
    assert {each["href"] for each in attributes if "href" in each} == anchors


def test_a_chart_says_its_values_in_words(late_answer, make_report, page):
    shown = page(make_report())
    assert shown.tags.count("svg") == shown.tags.count("desc")
    assert "Late answers without a verdict: 1." in shown.first("desc")
