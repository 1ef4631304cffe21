"""One call for each curve, one for a fit, and one for the atoms of a particle."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from debye._batch import StructureLike
from debye._errors import InputError
from debye._job import Job, Progress
from debye._results import Fit
from debye._settings import Data, flatten, own_name
from debye._structure import Array, Structure, numbers

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from debye._keywords import JobKeywords, Keywords, PdfKeywords

_NO_FILES = ("output.frames", "output.normalisation", "output.normalization", "output.partials")


class _Call(Job):
    """The job of one call, which nothing can pickle and which so keeps no copy of its input."""

    _has_history = False

    def __init__(self, structure: StructureLike | None, settings: Mapping[str, Any]) -> None:
        super().__init__(structure)
        self.given = list(flatten(settings))
        self._assign(self.given)

    def write_named(self) -> None:
        names = {own_name(name) for name, _ in self.given}.difference(_NO_FILES)
        if any(name.startswith(("output", "checkpoint")) for name in names):
            self.write()


def _curve(
    table: str,
    structure: StructureLike | None,
    axis: str,
    points: ArrayLike,
    progress: Progress | None,
    settings: Mapping[str, Any],
) -> Array:
    x = numbers(points, axis)
    job = _Call(structure, {**settings, f"{axis}.values": x.ravel()})
    for name, value in job.given:
        if name == "output.partials" and value not in (None, "none"):
            raise InputError("partials are extra columns of a table; get it from a debye.Job")
        if name.startswith("datasets.") and value is not None:
            raise InputError("each data set has its own table; get those from a debye.Job")
    job.run(table, progress=progress)
    job.write_named()
    if job.frame_count():
        return job.rows(table).reshape(-1, *x.shape)
    return [*job.table(table).values()][1].reshape(x.shape)


def intensity(
    structure: StructureLike | None,
    q: ArrayLike | None = None,
    *,
    two_theta: ArrayLike | None = None,
    progress: Progress | None = None,
    **settings: Unpack[Keywords],
) -> Array:
    """I at each q in 1/angstrom, or with a wavelength at each two_theta in degrees.

    Any setting may follow, as for a Job: radiation="neutron", thermal={"biso": 0.5}. The result
    has the shape of the axis, after one more dimension for a batch or output={"frames": "each"}.
    With `phases` the structure may be None.
    """
    if q is not None and two_theta is None:
        return _curve("intensity", structure, "q", q, progress, settings)
    if two_theta is not None and q is None:
        return _curve("intensity", structure, "two_theta", two_theta, progress, settings)
    raise InputError("give either q or two_theta")


def structure_factor(
    structure: StructureLike | None,
    q: ArrayLike,
    *,
    progress: Progress | None = None,
    **settings: Unpack[Keywords],
) -> Array:
    """S at each q. The rest is as for intensity()."""
    return _curve("structure_factor", structure, "q", q, progress, settings)


def pdf(
    structure: StructureLike | None,
    r: ArrayLike,
    *,
    progress: Progress | None = None,
    **settings: Unpack[PdfKeywords],
) -> Array:
    """G at each r in angstrom, from the range q={"min": 0.5, "max": 25} unless another is set."""
    return _curve("pdf", structure, "r", r, progress, settings)


def distances(
    structure: StructureLike,
    r: ArrayLike,
    *,
    progress: Progress | None = None,
    **settings: Unpack[PdfKeywords],
) -> Array:
    """p, or for a periodic system g, in the bins centred on evenly spaced r."""
    return _curve("distances", structure, "r", r, progress, settings)


def fit(
    structure: StructureLike | None = None,
    data: Data | None = None,
    free: Sequence[str] | None = None,
    *,
    progress: Progress | None = None,
    **settings: Unpack[JobKeywords],
) -> Fit:
    """Fit a measured curve: a path, (x, y) or (x, y, sigma).

    `free` is fit.free, and the settings give the starting values. Each member of a batch is fitted,
    as is every frame or file with output={"frames": "each"}, and `screening` has a row for each.
    With `phases` the structure may be left out, and with `datasets` the data.
    """
    job = _Call(structure, {**settings, **({} if free is None else {"fit.free": free})})
    if data is not None:
        if any(name == "fit.data" and value is not None for name, value in job.given):
            raise InputError("the data are given twice; remove fit.data")
        job.set_data(data)
    found = job.fit(progress=progress)
    job.write_named()
    return found


def particle(structure: StructureLike, **settings: Unpack[JobKeywords]) -> Structure:
    """The atoms of the particle that the `particle` settings make from a crystal."""
    # The file is never written; naming it has the settings checked for it.
    job = _Call(structure, {**settings, "output.particle": "-", "q.values": [0]})
    job.run()
    return job.particle()
