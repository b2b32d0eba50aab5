"""Every relative link in the README and docs/ resolves, and the index lists every page."""

import re

import pytest

from seedbed import layout

pytestmark = pytest.mark.docs

INDEX = layout.BUNDLE / "docs" / "README.md"
MANUAL_PAGES = sorted(INDEX.parent.glob("*.md"))


def read_prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def list_links(page):
    """Pairs of target file and anchor."""
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read_prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_resolve():
    broken_links = [
        f"{page.name}: {target.name}#{anchor}"
        for page in [*layout.BUNDLE.glob("*.md"), *MANUAL_PAGES]
        for target, anchor in list_links(page)
        if not target.exists() or (anchor and anchor not in list_anchors(target))
    ]
    assert broken_links == []


def test_the_index_links_to_every_page():
    assert set(MANUAL_PAGES) - {target for target, _ in list_links(INDEX)} == {INDEX}
