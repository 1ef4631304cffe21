"""What a fit has found, a plot, and the atoms of a particle."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from debye._errors import InputError
from debye._structure import Array, Path, Structure

Table: TypeAlias = dict[str, Array]

_MOST_PARAMETERS_SHOWN = 8


class Parameter(NamedTuple):
    """A fitted value and its standard deviation, which is nan when it is undetermined."""

    value: float
    sigma: float
    at_bound: bool


class Estimate(NamedTuple):
    """A fraction or weight in a mixture, and its standard deviation."""

    value: float
    sigma: float


@dataclass(frozen=True)
class Plot:
    """An SVG figure, which a notebook shows."""

    svg: str = field(repr=False)

    def save(self, path: Path) -> None:
        with open(path, "w", encoding="utf-8") as file:
            file.write(self.svg)

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(frozen=True, eq=False, repr=False)
class FittedCurve:
    """The points of one data set that were fitted, with their chi2 and rw."""

    x: Array
    data: Array
    error: Array
    model: Array
    chi2: float
    rw: float

    def __repr__(self) -> str:
        return f"<FittedCurve of {len(self.x)} points: rw={self.rw:.4g}, chi2={self.chi2:.4g}>"


@dataclass(frozen=True, eq=False, repr=False)
class Fit(FittedCurve):
    """The result of a fit; for a screening, of the best structure. A notebook shows its plot.

    With several data sets, x, data, error and model are the first one's, and chi2 and rw are
    over them all.

    screening: a row for each structure; `best` is the index of the best.
    fractions, mass_fractions: of each phase, by name.
    weights: of each structure, where those are free.
    datasets: each one's curve, by name.
    sizes: the table of output.sizes, where the sizes have no assumed form.
    """

    converged: bool
    parameters: dict[str, Parameter]
    screening: Table | None
    report: dict[str, Any]
    best: int | None = None
    fractions: dict[str, Estimate] = field(default_factory=dict)
    mass_fractions: dict[str, Estimate] = field(default_factory=dict)
    weights: list[Estimate] = field(default_factory=list)
    datasets: dict[str, FittedCurve] = field(default_factory=dict)
    sizes: Table | None = None
    _plot: Plot = Plot("")

    def plot(self) -> Plot:
        """The data, the model and their difference."""
        return self._plot

    def _repr_svg_(self) -> str:
        return self._plot.svg

    def __repr__(self) -> str:
        shown = [
            f"{name}={value:.6g} +- {sigma:.2g}{' at a bound' * at_bound}"
            for name, (value, sigma, at_bound) in self.parameters.items()
        ]
        if len(shown) > _MOST_PARAMETERS_SHOWN:
            shown[_MOST_PARAMETERS_SHOWN:] = [f"{len(shown) - _MOST_PARAMETERS_SHOWN} more"]
        state = "" if self.converged else "not converged, "
        state += "" if self.best is None else f"best={self.best}, "
        return f"<Fit: {state}{', '.join([f'rw={self.rw:.4g}', f'chi2={self.chi2:.4g}', *shown])}>"


def _estimate(entry: dict[str, Any]) -> Estimate:
    return Estimate(*(math.nan if entry[k] is None else entry[k] for k in ("value", "sigma")))


def _curve(table: Table, found: dict[str, Any]) -> tuple[Array, Array, Array, Array, float, float]:
    x, data, error, model = table.values()
    return x, data, error, model, found["chi2"], found["rw"]


def make_fit(report: dict[str, Any], table: Callable[[str], Table], plot: Plot) -> Fit:
    found = report["fit"]
    phases = found.get("phases", {})
    screening = table("screening") if "best" in found else None
    try:
        sizes = table("sizes")
    except InputError:
        sizes = None
    return Fit(
        *_curve(table("fit"), found),
        found["converged"],
        {
            name: Parameter(*_estimate(one), one["at_bound"])
            for name, one in found["parameters"].items()
        },
        screening,
        report,
        None if screening is None else int(np.nanargmin(screening["chi2"])),
        {name: _estimate(one["atom_fraction"]) for name, one in phases.items()},
        {name: _estimate(one["mass_fraction"]) for name, one in phases.items()},
        [_estimate(one) for one in found.get("weights", [])],
        {
            name: FittedCurve(*_curve(table(f"datasets.{name}.fit"), one))
            for name, one in found.get("datasets", {}).items()
        },
        sizes,
        plot,
    )


def read_particle(text: str) -> Structure:
    """From the extended XYZ of output.particle."""
    _, heading, *lines = text.splitlines()
    types = {"S": "U32", "R": "f8", "I": "i8"}
    layout = [
        (name, types[kind], () if width == "1" else (int(width),))
        for name, kind, width in re.findall(r"(\w+):([SRI]):(\d+)", heading)
    ]
    rows = np.loadtxt(lines, np.dtype(layout), comments=None, ndmin=1)
    if "shared_site" in (rows.dtype.names or ()):
        # A Structure has the alternatives on a site next to each other.
        _, first, which = np.unique(rows["shared_site"], return_index=True, return_inverse=True)
        place = np.where(rows["shared_site"] > 0, first[which], np.arange(len(rows)))
        rows = rows[np.argsort(place, kind="stable")]
    lattice = re.search(r'Lattice="([^"]*)"', heading)
    columns = {name: rows[name].copy() for name, *_ in layout}
    return Structure(
        np.array(columns.get("scatterer", columns["species"]).tolist()),
        columns["pos"],
        np.array(lattice[1].split(), float).reshape(3, 3) if lattice else None,
        occupancy=columns.get("occupancy"),
        biso=columns.get("biso"),
        sites=columns.get("shared_site"),
    )
