"""The manual's links lead somewhere: python3 -m unittest discover tests/layout"""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text())


def anchors(page):
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.+)", prose(page))}


def links(page):
    """Pairs of a file and an anchor, which may be empty."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        if "://" not in name:
            yield (page.parent / name).resolve() if name else page, anchor


class Links(unittest.TestCase):
    maxDiff = None

    def test_each_has_its_file_and_heading(self):
        self.assertEqual([f"{page.relative_to(ROOT)}: {target.name}#{anchor}"
                          for page in PAGES for target, anchor in links(page)
                          if not target.exists() or anchor and anchor not in anchors(target)], [])

    def test_each_page_is_linked_from_another(self):
        linked = {target for page in PAGES for target, _ in links(page) if target != page}
        self.assertEqual([page.name for page in PAGES[1:] if page not in linked], [])

    def test_comments_name_pages_that_exist(self):
        sources = [path for folder in ("core", "extension") for path in
                   (ROOT / folder).rglob("*.[ch]pp")]
        self.assertEqual([name for path in sources
                          for name in re.findall(r"docs/[\w/-]+\.md", path.read_text())
                          if not (ROOT / name).exists()], [])
