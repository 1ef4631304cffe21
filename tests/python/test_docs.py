"""The commands of the README and docs/ work, and what they name is there."""

import re
import sys
from pathlib import Path

import pytest
from manual import PAGES, SOURCE, blocks, lay_out_checkout, run, run_shell

import debye

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def reads_cif():
    try:
        debye.Job(SOURCE / "examples/ceria.cif", periodic="crystalline").describe()
    except debye.InputError:
        return False
    return True


@each_page
def test_commands_run(page):
    chosen = [block for block in blocks(page) if block.runs]
    commands = [block.text for block in chosen if block.language == "sh"]
    if re.search(r"\.cif|fit_sizes|particle\.cfg", " ".join(commands)) and not reads_cif():
        pytest.skip("this build reads no CIF")
    lay_out_checkout()
    for command in commands:
        assert not re.search(r"\b(cmake|pip|sudo|sbatch)\b", command), "mark it as not run"
        run_shell(command)
    script = "".join(block.text for block in chosen if block.language == "python")
    if script:
        assert "Warning" not in run(sys.executable, "-c", script)


@each_page
def test_commands_that_are_not_run_parse_and_name_what_exists(page):
    options = (SOURCE / "CMakeLists.txt").read_text()
    for block in blocks(page):
        if block.language != "sh" or block.runs:
            continue
        run("bash", "-n", "-c", block.text)
        for path in re.findall(
            r"(?<![\w/])(?:bench|configs|examples|man|scripts)/[\w./-]+", block.text
        ):
            assert (SOURCE / path).exists(), path
        for path in re.findall(r"\bbuild/(tests/[\w/]+)", block.text):
            assert (SOURCE / f"{path}.c").exists(), path
        for name in re.findall(r"(?<!\S)-s '?([\w.]+)=", block.text):
            debye.Job(**{name: None})
        for name in re.findall(r"(?:-D|define\.)(DEBYE_\w+)", block.text):
            assert re.search(rf"^(option|set)\({name} ", options, re.MULTILINE), name


@each_page
def test_run_files_are_read(page):
    for block in blocks(page):
        if not block.language and re.match(r"\w+ = ", block.text):
            Path("shown.cfg").write_text(block.text)
            debye.Job(run_file="shown.cfg")


@each_page
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    for page in [*PAGES[1:], *(SOURCE / "man").iterdir()]:
        assert str(page.relative_to(SOURCE)) in PAGES[0].read_text()
