"""Checks that every link of the manual leads to a file that is part of it, and to a heading there.

tests/export/install_test.py checks the installed copy in the same way.
"""
import re
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

import suite

ROOT = Path(__file__).resolve().parents[1]
FENCED = re.compile(r"^```.*?^```", re.M | re.S)
CODE = re.compile(r"`[^`\n]*`")
LINK = re.compile(r"\]\(([^)\s]*)\)")
HEADING = re.compile(r"^#+ (.*)", re.M)


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    """As GitHub makes them: without punctuation, and numbered if a heading comes again."""
    names = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                    for heading in HEADING.findall(prose(page)))
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}


def links(page: Path) -> list[str]:
    return [link for link in LINK.findall(CODE.sub("", prose(page))) if "://" not in link]


def pages(root: Path) -> list[Path]:
    return [root / "README.md", *sorted((root / "docs").rglob("*.md"))]


def broken_links(root: Path) -> list[str]:
    broken = []
    for page in pages(root):
        for link in links(page):
            file, _, anchor = link.partition("#")
            target = (page.parent / file if file else page).resolve()
            found = target.is_relative_to(root.resolve()) and target.exists()
            if not found or (anchor and not (target.is_file() and anchor in anchors(target))):
                broken.append(f"{page.relative_to(root)}: {link}")
    return broken


class Links(unittest.TestCase):
    def test_the_manual_has_no_broken_link(self) -> None:
        self.assertEqual(broken_links(ROOT), [])

    def test_the_readme_lists_every_page(self) -> None:
        readme, *others = pages(ROOT)
        listed = {ROOT / link for link in links(readme)}
        self.assertEqual([page for page in others if page not in listed], [])

    def test_each_kind_of_broken_link_is_found(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, "manual")
            (root / "docs").mkdir(parents=True)
            Path(scratch, "outside.md").touch()
            (root / "docs/a.md").write_text("## `--trace FILE`\n## Two\n## Two\n```\n# Code\n```\n")
            good = ["docs", "docs/a.md#--trace-file", "docs/a.md#two-1", "#top"]
            bad = ["docs/b.md", "docs/a.md#three", "docs/a.md#code", "#two", "../outside.md"]
            text = " ".join(f"[`x`]({link})" for link in good + bad)
            (root / "README.md").write_text(f"# Top\n{text} `a[i](no link)`\n")
            self.assertEqual(broken_links(root), [f"README.md: {link}" for link in bad])


if __name__ == "__main__":
    suite.main(sys.argv[1:])
