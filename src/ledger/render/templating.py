"""Sets up Jinja. Whatever a template prints is escaped, unless it is `Markup`."""

from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ledger.render import phrases, text


def markdown_templates() -> Environment:
    """The filters `code` and `cell` are for recorded text, the second inside a table."""
    templates = _templates(text.markdown_words)
    templates.filters["code"] = lambda words: Markup(text.markdown_code(words))
    templates.filters["cell"] = lambda words: Markup(text.markdown_code(words, in_table=True))
    return templates


def html_templates(*packages: str) -> Environment:
    """Looks in `templates` of these packages, then in ours.

    The filter `lines` keeps line feeds and tabs, and `gist` gives the beginning of a text on one line.
    """
    templates = _templates(lambda words: _with_tabs(words, text.inline), *packages)
    templates.filters["lines"] = lambda words: _with_tabs(words.replace("\r\n", "\n"), text.visible)
    templates.filters.update(dollars=text.dollars, gist=text.gist, time_span=text.time_span)
    return templates


def stylesheet(templates: Environment, *names: str) -> Markup:
    return Markup("".join(templates.get_template(name).render() for name in names))


def hash_of(styles: str) -> str:
    """The hash by which a content security policy allows this one `style` element."""
    return b64encode(sha256(styles.encode()).digest()).decode()


def _with_tabs(words: str, visible: Callable[[str], str]) -> Markup:
    """A tab can hide nothing in a page, as it could in a terminal."""
    return escape("\t".join(map(visible, words.split("\t"))))


def _templates(escaped: Callable[[str], str], *packages: str) -> Environment:
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "ledger.render")]),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else Markup(escaped(str(value))),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(number="{:,}".format, counted=text.counted, utc=text.utc, short_id=text.short_id)
    templates.globals["authors"] = phrases.AUTHORS
    return templates
