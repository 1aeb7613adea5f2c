"""Checks the links of the manual, and runs its examples, each page in order in a scratch folder.

A `python` block runs, and so does an `sh` block that starts with `msensemble`. A block of any
language whose first line is a comment with just a file's name, as `# mine.py`, is saved instead.
"""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path
from textwrap import dedent

import pytest

from msensemble import use_plugins

ROOT = Path(__file__).parents[1]
FENCE = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```", re.M | re.S)
FILE_NAME = re.compile(r"# ([\w-]+\.(?:py|toml))\n")
QUOTED = re.compile(r""""[^"]*"|'[^']*'""")


def examples(page):
    """Each block's first line number, language and code."""
    text = page.read_text("utf-8")
    for block in FENCE.finditer(text):
        language, code = block[2], dedent(block[3])
        is_command = language == "sh" and code.startswith("msensemble")
        if language == "python" or is_command or FILE_NAME.match(code):
            yield text.count("\n", 0, block.start(3)) + 1, language, code


def run_command(run, command):
    """In this process unless it needs a shell, since starting one costs a second of imports."""
    words = shlex.split(command, comments=True)
    if words[:1] == ["msensemble"] and not set(QUOTED.sub("", command)) & set("|&;<>*$"):
        status, _, errors = run(*words[1:])
        assert status == 0, f"{command}\n{errors}"
    elif words:
        subprocess.run(command, shell=True, check=True)


PAGES = [p for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if any(examples(p))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, run, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "workflows", tmp_path / "workflows")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    names = {"__name__": "__main__"}
    with use_plugins():
        for line, language, code in examples(page):
            if file := FILE_NAME.match(code):
                Path(file[1]).write_text(code, "utf-8")
            elif language == "python":
                exec(compile("\n" * (line - 1) + code, page, "exec"), names)
            else:
                for command in code.replace("\\\n", " ").splitlines():
                    run_command(run, command)


LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)")
HEADING = re.compile(r"^#+ (.+)", re.M)


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    titles = HEADING.findall(prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize(
    "page",
    sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("msensemble/*/*.md")]),
    ids=lambda page: page.name,
)
def test_the_links_lead_somewhere(page):
    for path, anchor in LINK.findall(prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
