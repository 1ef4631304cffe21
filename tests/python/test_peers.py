"""The commands of docs/other-programs.md give the other programs' curves, as closely as it says."""

import re
from pathlib import Path

import numpy as np
import pytest
from manual import SOURCE, blocks, lay_out_checkout, run_shell
from numpy.testing import assert_allclose

FOXS = SOURCE.parent / "shared/data/foxs"


def run_block_that_writes(name):
    lay_out_checkout()
    (block,) = (block for block in blocks(SOURCE / "docs/other-programs.md") if name in block.text)
    return run_shell(block.text)


def ours(name):
    return np.loadtxt(name).T


def theirs(name):
    return np.loadtxt(SOURCE / "tests/files" / name).T


def assert_within(share, found, wanted):
    assert_allclose(found, wanted, rtol=0, atol=share * abs(wanted).max())


def test_debyecalculator():
    run_block_that_writes("dc_i.dat")
    q, i, s, f = theirs("peers/debyecalculator_q.dat")
    assert_within(1e-7, ours("dc_i.dat")[0], q)
    assert_within(1e-4, ours("dc_i.dat")[1] / 2, i)
    assert_within(1e-4, (ours("dc_s.dat")[1] - 1) / 2, s)
    assert_within(1e-4, ours("dc_s.dat")[2] / 2, f)
    assert_within(1e-3, ours("dc_g.dat")[1] / 2, theirs("peers/debyecalculator_r.dat")[1])


def test_debyer():
    run_block_that_writes("debyer_n.dat")
    assert_allclose(ours("debyer_n.dat"), theirs("peers/debyer_n.dat"), rtol=5e-4)
    assert_allclose(ours("debyer_x.dat"), theirs("peers/debyer_x.dat"), rtol=1e-2)


def test_diffpy():
    run_block_that_writes("diffpy_f.dat")
    q, f = theirs("diffpy/ceo2_xray_instr.fq")
    assert_within(1e-4, ours("diffpy_f.dat")[2, :-1], f[q >= 1])
    assert_within(5e-3, ours("diffpy_g.dat")[1], theirs("diffpy/ceo2_xray_instr.gr")[1])


@pytest.mark.skipif(not FOXS.exists(), reason="IMP's files are not there")
def test_foxs():
    Path("6lyz.pdb").symlink_to(FOXS / "6lyz.pdb.gz")
    Path("lyzexp.dat").symlink_to(FOXS / "lyzexp.dat")
    notes = run_block_that_writes("foxs.fit")
    _, data, error, model = np.loadtxt(FOXS / "6lyz.fit").T
    chi2 = float(re.search(r"chi2 = (\S+)", notes)[1])
    assert chi2 == pytest.approx(np.mean(((data - model) / error) ** 2), rel=0.01)
    assert_allclose(ours("foxs.fit")[3] / error, model / error, rtol=0, atol=0.5)
