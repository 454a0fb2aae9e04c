"""Runs each page's python blocks in order, as one script, in a folder that holds corpus.txt."""

import re
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest

import alphaembed as ae
from alphaembed.cli import COMMANDS

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^( *)```python *\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def script_of(page):
    """The page's code, each line at its own number so that a traceback points into the page."""
    text, script = page.read_text(encoding="utf-8"), ""
    for block in BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(2)) - script.count("\n"))
        script += re.sub(f"(?m)^{block[1]}", "", block[2])
    return script


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if script_of(page)]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    from alphaembed.demo import stdlib_documents

    path = tmp_path_factory.mktemp("docs") / "corpus.txt"
    lines = (" ".join(paragraph.split()) + "\n" for paragraph in islice(stdlib_documents(), 5000))
    path.write_text("".join(lines), encoding="utf-8")
    return path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, corpus, tmp_path):
    shutil.copy(corpus, tmp_path)
    # With -c, as in a notebook, worker processes don't run the examples again.
    runner = "import sys; exec(compile(sys.stdin.buffer.read(), sys.argv[1], 'exec'))"
    finished = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", runner, page],
        input=script_of(page),
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert finished.returncode == 0, finished.stderr


def test_blocks_keep_their_lines_and_no_run_is_skipped(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\na\n```\n```python no-run\nb\n```\n- item\n  ```python\n  c\n   d\n  ```\n")
    assert script_of(page).split("\n") == ["", "a", *[""] * 6, "c", " d", ""]


def test_every_public_name_and_command_is_listed():
    api, commands = ((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("api.md", "commands.md"))
    assert [name for name in ae.__all__ if f"`{name}`" not in api and name != "__version__"] == []
    assert all(getattr(ae, name) is not None for name in ae.__all__)
    assert re.findall(r"^\| `alphaembed (\w+)", commands, re.MULTILINE) == COMMANDS


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
