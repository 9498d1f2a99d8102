"""HTML in which text stays text: a plain string is always escaped, and only tag() makes Markup."""

import html
from collections.abc import Iterable, Sequence
from pathlib import Path

from stoa_perf.text import printable

# The page loads nothing and runs nothing, whatever a report holds.
POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class Markup(str):
    pass


def join(parts: Iterable[str]) -> Markup:
    return Markup("".join(p if isinstance(p, Markup) else html.escape(printable(p)) for p in parts))


def tag(name: str, /, *children: str, **attributes: str | float) -> Markup:
    """class_ stands for class, and text_anchor for text-anchor."""
    settings = "".join(
        f' {key.rstrip("_").replace("_", "-")}="'
        f'{html.escape(value) if isinstance(value, str) else round(value, 2)}"'
        for key, value in attributes.items()
    )
    return Markup(f"<{name}{settings}>{join(children)}</{name}>")


def section(title: str, *children: str, about: str = "") -> Markup:
    caption = tag("p", about, class_="about") if about else ""
    return tag("section", tag("h2", title), caption, *children)


def pair(*sections: str) -> Markup:
    """Side by side, where there is room."""
    return tag("div", *sections, class_="pair")


def tiles(figures: Iterable[tuple[str, str]]) -> Markup:
    boxes = (tag("div", tag("b", value), tag("span", label)) for value, label in figures)
    return tag("div", *boxes, class_="tiles")


def heading(title: str, facts: Iterable[str], notes: Iterable[str] = ()) -> Markup:
    about = tag("p", " · ".join(filter(None, facts)), class_="about")
    return join([tag("h1", title), about, *(tag("p", note, class_="note") for note in notes)])


def paragraphs(sentences: Iterable[str]) -> Markup:
    return join(tag("p", sentence) for sentence in sentences)


def finding(headline: str, evidence: str, advice: str) -> Markup:
    parts = tag("b", headline), tag("p", evidence), tag("p", advice, class_="advice")
    return tag("div", *parts, class_="finding")


def folded(title: str, *children: str) -> Markup:
    return tag("details", tag("summary", title), *children)


def table(rows: Sequence[Sequence[str]], style: str = "figures") -> Markup:
    top = tag("tr", *(tag("th", cell) for cell in rows[0]))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows[1:])
    return tag("div", tag("table", top, *body, class_=style), class_="scroll")


def style_sheet() -> Markup:
    return Markup(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))


def document(title: str, body: Iterable[str]) -> str:
    style = style_sheet()
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f"{tag('title', title)}{tag('style', style)}</head>\n{tag('body', *body)}</html>\n"
    )
