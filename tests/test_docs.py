"""Every example in the README and the manual is run, each page in a folder of its own."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PROGRESS = re.compile(r"^\[\d+ s\] .*\n", re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console(block):
    commands = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
    environment = {**os.environ, "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    for command, shown in commands:
        if command.startswith("nbdpd"):
            done = subprocess.run(command, shell=True, capture_output=True, text=True, env=environment)
            output = done.stdout + PROGRESS.sub("", done.stderr)
            assert "Traceback" not in output, output
            if shown:
                assert doctest.OutputChecker().check_output(shown, output, FLAGS), f"$ {command}\n{output}"
            else:
                assert done.returncode == 0, f"$ {command}\n{output}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for data in (ROOT / "tests").rglob("newcomb.csv"):
        copy = tmp_path / data.relative_to(ROOT)
        copy.parent.mkdir(parents=True)
        for place in (copy, tmp_path / data.name):
            place.write_bytes(data.read_bytes())
    names = {}
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if saved := re.match(r"[#%] ([\w-]+\.\w+)\n", block):  # a block that begins with a file's name is that file
            (tmp_path / saved[1]).write_text(block, "utf-8")
        if language == "console":
            run_console(block)
        elif language == "python":
            for library in re.findall(r"^import (torch|jax)", block, re.MULTILINE):
                pytest.importorskip(library)
            monkeypatch.syspath_prepend(tmp_path)
            exec(compile(block, str(page), "exec"), names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", BLOCK.sub("", page.read_text("utf-8")))
    for target, anchor in links:
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors_of(path), f"{target}#{anchor}"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
