"""Each test runs in an empty folder of its own."""

import os
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def source():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def build(source):
    return Path(os.environ.get("DEBYE_BUILD", source / "build"))
