"""What the manual links to exists, and so do the pages that the source names."""

import re

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FOLDERS = ["client", "daemon", "debian", "docs", "kernels", "proto", "systemd", "tables", "test"]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            yield page, (page.parent / path).resolve() if path else page, anchor


def test_each_link_leads_to_a_file_and_a_heading():
    assert [
        f"{page.name}: {target}#{anchor}"
        for page, target, anchor in links()
        if not target.exists() or (anchor and anchor not in anchors(target))
    ] == []


def test_the_readme_links_to_every_page():
    assert {target for page, target, _ in links() if page == PAGES[0]} >= set(PAGES[1:])


def test_the_paths_that_the_manual_quotes_exist():
    quoted = rf"`((?:{'|'.join(FOLDERS)})/[\w./-]*)[` ]"
    paths = {path for page in PAGES for path in re.findall(quoted, prose(page))}
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


def test_the_pages_that_the_source_names_exist():
    files = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*") if path.is_file()]
    named = {
        (path, name.decode())
        for path in files
        if path.suffix != ".pyc"
        for name in re.findall(rb"docs/([\w/-]+\.md)", path.read_bytes())
    }
    for path in (ROOT / "docs/man").iterdir():
        named |= {(path, name) for name in re.findall(r"_([\w/-]+\.md)_", path.read_text())}
    assert named and [each for each in named if not (ROOT / "docs" / each[1]).exists()] == []
