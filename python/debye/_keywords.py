"""The settings as keywords, for type checkers. scripts/keywords.py writes this."""

# ruff: noqa: E501
# fmt: off
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from debye._batch import StructureLike
from debye._settings import Data
from debye._structure import Path

Entries: TypeAlias = Sequence[Mapping[str, Any]] | Mapping[str, Mapping[str, Any]]
Texts: TypeAlias = str | Sequence[str] | Sequence[Sequence[str]] | ArrayLike


class FitBackgroundGroup(TypedDict, total=False):
    order: int | None
    """fit.background.order: degree of the background polynomial."""
    values: ArrayLike | None
    """fit.background.values: its coefficients, if it is not free."""


class FitRestraintGroup(TypedDict, total=False):
    shift: float | None
    """fit.restraint.shift: largest rms shift of free atoms."""
    closest: float | None
    """fit.restraint.closest: closest approach, relative to the start."""


class ParticleLengthsGroup(TypedDict, total=False):
    mean: float | None
    """particle.lengths.mean: mean of a log-normal length."""
    sd: float | None
    """particle.lengths.sd: the standard deviation of the lengths."""


class ParticleRelaxationGroup(TypedDict, total=False):
    shift: float | None
    """particle.relaxation.shift: outward shift of the surface, in angstrom."""
    depth: float | None
    """particle.relaxation.depth: depth at which that shift falls to 1/e."""


class ParticleShellGroup(TypedDict, total=False):
    thickness: float | None
    """particle.shell.thickness: thickness of the shell, in angstrom."""
    replace: Texts | None
    """particle.shell.replace: pairs of labels: core atom, shell atom."""
    expansion: float | None
    """particle.shell.expansion: radial strain of the shell."""
    biso: float | None
    """particle.shell.biso: B of the shell's atoms."""
    hollow: bool | None
    """particle.shell.hollow: true leaves the core empty."""


class ParticleSizesGroup(TypedDict, total=False):
    mean: float | None
    """particle.sizes.mean: mean of a log-normal diameter, in angstrom."""
    sd: float | None
    """particle.sizes.sd: standard deviation of the diameter."""
    weight: Literal["number", "volume"] | str | None
    """particle.sizes.weight: number (the default) or volume."""
    form: Literal["log-normal", "free"] | str | None
    """particle.sizes.form: log-normal (the default) or free."""
    min: float | None
    """particle.sizes.min: the smallest diameter of free sizes."""
    max: float | None
    """particle.sizes.max: the largest diameter of free sizes."""
    count: int | None
    """particle.sizes.count: the number of bins of free sizes."""
    shares: ArrayLike | None
    """particle.sizes.shares: number fraction of each bin, if not fitted."""


class StructureFramesGroup(TypedDict, total=False):
    first: int | None
    """structure.frames.first: first frame, from 0; negative from the end."""
    last: int | None
    """structure.frames.last: last frame, which is included."""
    stride: int | None
    """structure.frames.stride: the step between frames."""


class StructureSelectGroup(TypedDict, total=False):
    column: str | None
    """structure.select.column: a column, or chain, name or residue."""
    values: Texts | None
    """structure.select.values: the values in that column to keep."""
    centre: ArrayLike | None
    """structure.select.centre: x, y and z of a sphere to keep."""
    radius: float | None
    """structure.select.radius: the radius of that sphere."""


class CellGroup(TypedDict, total=False):
    a: float | None
    """cell.a: cell edge in angstrom; overrides the file."""
    b: float | None
    """cell.b: cell edge in angstrom."""
    c: float | None
    """cell.c: cell edge in angstrom."""
    alpha: float | None
    """cell.alpha: an angle, in degrees."""
    beta: float | None
    """cell.beta: an angle, in degrees."""
    gamma: float | None
    """cell.gamma: an angle, in degrees."""


class CheckpointGroup(TypedDict, total=False):
    file: Path | None
    """checkpoint.file: the file for saving and resuming the work."""
    every: float | None
    """checkpoint.every: seconds between two saves; 600 by default."""


class ComputeGroup(TypedDict, total=False):
    tolerance: float | None
    """compute.tolerance: the error allowed, 1e-2 to 1e-9; 1e-4 by default."""
    method: Literal["auto", "reference", "direct", "histogram", "fourier", "lattice"] | str | None
    """compute.method: the engine; auto takes the fastest; auto by default."""
    device: Literal["auto", "cpu", "gpu"] | str | None
    """compute.device: auto, cpu, gpu or gpu:N; auto by default."""
    threads: int | None
    """compute.threads: how many threads to use."""
    memory: float | str | None
    """compute.memory: how much memory to use at most, such as 8G."""


class FaultsGroup(TypedDict, total=False):
    deformation: float | None
    """faults.deformation: the probability of a slip, per layer."""
    growth: float | None
    """faults.growth: the probability of a twin, per layer."""
    seed: int | None
    """faults.seed: random seed for output.particle's stack."""


class FitGroup(TypedDict, total=False):
    data: Path | Data | None
    """fit.data: a measured curve to fit."""
    columns: ArrayLike | None
    """fit.columns: the columns of x, y and sigma, from 1."""
    curve: Literal["intensity", "pdf"] | str | None
    """fit.curve: intensity or pdf; default from the header."""
    axis: Literal["q", "two_theta"] | str | None
    """fit.axis: q or two_theta; default from the header."""
    range: ArrayLike | None
    """fit.range: [min, max] of x to fit."""
    weights: Literal["sigma", "poisson", "none"] | str | None
    """fit.weights: sigma, poisson or none."""
    scale: float | None
    """fit.scale: the scale factor, if it is not free."""
    small_angle: float | None
    """fit.small_angle: factor on the small-angle part of G(r)."""
    background: FitBackgroundGroup | None
    blank: Path | Sequence[Path] | Data | Sequence[Data] | None
    """fit.blank: measured curves to add to the model."""
    blank_scale: ArrayLike | None
    """fit.blank_scale: their factors, if they are not free."""
    free: Texts | None
    """fit.free: the parameters to refine."""
    states: int | None
    """fit.states: maximum number of non-zero weights."""
    restraint: FitRestraintGroup | None
    constraints: Entries | None
    """fit.constraints: bounds, ties and restraints."""
    iterations: int | None
    """fit.iterations: maximum number of iterations."""


class InstrumentGroup(TypedDict, total=False):
    qdamp: float | None
    """instrument.qdamp: damps G(r), in 1/angstrom."""
    qbroad: float | None
    """instrument.qbroad: widens the peaks of G(r) as r grows."""
    lorch: bool | None
    """instrument.lorch: apply the Lorch window to G(r)."""
    polarisation: float | None
    """instrument.polarisation: K; 1 for a tube with no monochromator."""
    u: float | None
    """instrument.u: FWHM^2 = u tan^2 + v tan + w."""
    v: float | None
    """instrument.v: v in that formula, in square degrees."""
    w: float | None
    """instrument.w: w in that formula, in square degrees."""
    eta: float | None
    """instrument.eta: the Lorentzian fraction."""
    zero: float | None
    """instrument.zero: zero offset of 2 theta, in degrees."""
    fwhm: float | None
    """instrument.fwhm: constant FWHM on a q axis, in q.unit."""
    dq_over_q: float | None
    """instrument.dq_over_q: relative resolution, sigma(q) / q."""
    dq_column: int | None
    """instrument.dq_column: the column of fit.data with sigma(q)."""


class OutputGroup(TypedDict, total=False):
    intensity: Path | None
    """output.intensity: the file for q and I."""
    structure_factor: Path | None
    """output.structure_factor: the file for q, S and F."""
    pdf: Path | None
    """output.pdf: the file for r and G."""
    distances: Path | None
    """output.distances: the file for r and p, or g when periodic."""
    plot: Path | None
    """output.plot: the file for an SVG plot."""
    partials: Literal["none", "weighted", "faber-ziman", "ashcroft-langreth"] | str | None
    """output.partials: weighted, faber-ziman, ...; none by default."""
    normalisation: Literal["none", "atom", "self"] | str | None
    """output.normalisation: none, atom or self; none by default."""
    frames: Literal["mean", "each"] | str | None
    """output.frames: mean of the frames and files, or each; mean by default."""
    particle: Path | None
    """output.particle: the file for the atoms, as cut or moved."""
    sizes: Path | None
    """output.sizes: the file for the free sizes of a fit."""
    cif: Path | None
    """output.cif: the file for the refined crystal."""
    report: Path | None
    """output.report: the file for the report, in JSON."""
    fit: Path | None
    """output.fit: the file for x, data, error and model."""
    refined: Path | None
    """output.refined: a run file with the fitted values."""


class ParticleGroup(TypedDict, total=False):
    shape: Literal["sphere", "ellipsoid", "box", "cylinder", "prism", "facets", "decahedron", "icosahedron", "octahedron"] | str | None
    """particle.shape: sphere, box, cylinder, facets, decahedron, ...."""
    diameter: float | None
    """particle.diameter: the diameter, in angstrom."""
    counts: ArrayLike | None
    """particle.counts: size of a motif, as in ase.cluster."""
    atoms: ArrayLike | None
    """particle.atoms: [min, max] atoms of the clusters to screen."""
    size: ArrayLike | None
    """particle.size: the widths along x, y and z."""
    length: float | None
    """particle.length: length along the axis, in angstrom."""
    axis: ArrayLike | None
    """particle.axis: the direction [u, v, w]; c unless set."""
    planes: Entries | None
    """particle.planes: a list of entries with hkl and distance."""
    centre: ArrayLike | None
    """particle.centre: the centre, in fractional coordinates."""
    twins: ArrayLike | None
    """particle.twins: the layers that are twin planes."""
    sizes: ParticleSizesGroup | None
    lengths: ParticleLengthsGroup | None
    shell: ParticleShellGroup | None
    relaxation: ParticleRelaxationGroup | None


class PeriodicGroup(TypedDict, total=False):
    kind: Literal["off", "disordered", "crystalline"] | str | None
    """periodic.kind: off, disordered or crystalline."""
    cutoff: float | None
    """periodic.cutoff: the longest distance that is summed."""
    window: Literal["positive", "none"] | str | None
    """periodic.window: positive or none; positive by default."""
    diameter: float | None
    """periodic.diameter: diameter of spherical crystallites."""


class QGroup(TypedDict, total=False):
    min: float | None
    """q.min: the first q; 0.5 by default."""
    max: float | None
    """q.max: the last q; 25 by default."""
    step: float | None
    """q.step: the step; 0.01 by default."""
    count: int | None
    """q.count: the number of points, in place of a step."""
    spacing: Literal["linear", "log"] | str | None
    """q.spacing: linear or log, with a count; linear by default."""
    values: ArrayLike | None
    """q.values: a list, in place of a range."""
    file: Path | None
    """q.file: a curve whose first column is the axis."""
    unit: Literal["1/A", "1/nm"] | str | None
    """q.unit: 1/A or 1/nm; 1/A by default."""


class RGroup(TypedDict, total=False):
    min: float | None
    """r.min: the first r; 0 by default."""
    max: float | None
    """r.max: the last r; 30 by default."""
    step: float | None
    """r.step: the step; 0.01 by default."""
    count: int | None
    """r.count: the number of points, in place of a step."""
    spacing: Literal["linear", "log"] | str | None
    """r.spacing: linear or log, with a count; linear by default."""
    values: ArrayLike | None
    """r.values: a list, in place of a range."""
    file: Path | None
    """r.file: a curve whose first column is the axis."""


class SolventGroup(TypedDict, total=False):
    density: float | None
    """solvent.density: electrons per cubic angstrom of solvent; 0.334 by default."""
    c1: float | None
    """solvent.c1: scales the radii of the excluded volume; 1 by default."""
    c2: float | None
    """solvent.c2: the contrast of the hydration layer; 0 by default."""
    d2o: float | None
    """solvent.d2o: the fraction of D2O; 0 by default."""
    exchange: float | None
    """solvent.exchange: fraction of labile hydrogens that exchange; 0.9 by default."""
    deuterated: Texts | None
    """solvent.deuterated: chains that have D on carbon."""
    deuteration: float | None
    """solvent.deuteration: their fraction of D; 1 unless set."""
    keep_ions: bool | None
    """solvent.keep_ions: keep free salt ions with the solute."""


class StructureGroup(TypedDict, total=False):
    file: Path | Sequence[Path] | StructureLike | None
    """structure.file: the atoms; - is standard input."""
    list: Path | None
    """structure.list: a text file that lists structure files."""
    format: Literal["auto", "xtc", "trr", "dcd", "netcdf", "tng", "tpr", "lammps-dump", "psf", "cif", "lammps-data", "pdb", "gro", "vasp", "xyz", "points"] | str | None
    """structure.format: auto, xyz, pdb, cif, gro, ...; auto by default."""
    types: Texts | None
    """structure.types: the labels of types 1, 2, ...."""
    topology: Path | None
    """structure.topology: the file that names a trajectory's atoms."""
    atom_style: Literal["atomic", "charge", "molecular", "full", "bond", "angle", "sphere", "dipole", "ellipsoid", "spin", "dpd", "hybrid"] | str | None
    """structure.atom_style: the atom style of a LAMMPS data file."""
    origin: int | None
    """structure.origin: origin choice 1 or 2, if a CIF omits it."""
    formula: Literal["check", "ignore"] | str | None
    """structure.formula: check or ignore a CIF's formula; check by default."""
    merge_models: bool | None
    """structure.merge_models: treat all models as one particle."""
    frames: StructureFramesGroup | None
    names: Entries | None
    """structure.names: elements by atom name: a list of entries."""
    occupancy: Literal["auto", "file", "full"] | str | None
    """structure.occupancy: auto, file or full; auto by default."""
    altlocs: Literal["first", "all"] | str | None
    """structure.altlocs: first or all conformers; first by default."""
    assembly: str | None
    """structure.assembly: a biological assembly, by name."""
    scale: float | None
    """structure.scale: angstrom per unit of the file; 1 by default."""
    exclude: Texts | None
    """structure.exclude: labels to leave out."""
    exclude_residues: Texts | None
    """structure.exclude_residues: residues to leave out."""
    select: StructureSelectGroup | None
    unwrap: bool | None
    """structure.unwrap: rejoin molecules split by the box."""
    hydrogens: Literal["auto", "add", "none"] | str | None
    """structure.hydrogens: auto, add or none, for known residues; auto by default."""
    weights: ArrayLike | None
    """structure.weights: weight of each file or frame in the mean."""


class ThermalGroup(TypedDict, total=False):
    biso: float | None
    """thermal.biso: B, in square angstrom."""
    uiso: float | None
    """thermal.uiso: U = B / 8 pi^2, instead of B."""
    from_file: bool | None
    """thermal.from_file: each atom's B, from the file."""
    delta1: float | None
    """thermal.delta1: correlated motion, the term in 1/r."""
    delta2: float | None
    """thermal.delta2: correlated motion, the term in 1/r^2."""


class TwoThetaGroup(TypedDict, total=False):
    min: float | None
    """two_theta.min: the first two_theta; 5 by default."""
    max: float | None
    """two_theta.max: the last two_theta; 120 by default."""
    step: float | None
    """two_theta.step: the step; 0.02 by default."""
    count: int | None
    """two_theta.count: the number of points, in place of a step."""
    spacing: Literal["linear", "log"] | str | None
    """two_theta.spacing: linear or log, with a count; linear by default."""
    values: ArrayLike | None
    """two_theta.values: a list, in place of a range."""
    file: Path | None
    """two_theta.file: a curve whose first column is the axis."""


class Keywords(TypedDict, total=False):
    anomalous: bool | None
    """anomalous: add f' and f'' at the wavelength; false by default."""
    cell: CellGroup | None
    cell__a: float | None
    """cell.a: cell edge in angstrom; overrides the file."""
    cell__alpha: float | None
    """cell.alpha: an angle, in degrees."""
    cell__b: float | None
    """cell.b: cell edge in angstrom."""
    cell__beta: float | None
    """cell.beta: an angle, in degrees."""
    cell__c: float | None
    """cell.c: cell edge in angstrom."""
    cell__gamma: float | None
    """cell.gamma: an angle, in degrees."""
    checkpoint: CheckpointGroup | None
    checkpoint__every: float | None
    """checkpoint.every: seconds between two saves; 600 by default."""
    checkpoint__file: Path | None
    """checkpoint.file: the file for saving and resuming the work."""
    compton: bool | None
    """compton: add the incoherent scattering of X-rays; false by default."""
    compute: ComputeGroup | None
    compute__device: Literal["auto", "cpu", "gpu"] | str | None
    """compute.device: auto, cpu, gpu or gpu:N; auto by default."""
    compute__memory: float | str | None
    """compute.memory: how much memory to use at most, such as 8G."""
    compute__method: Literal["auto", "reference", "direct", "histogram", "fourier", "lattice"] | str | None
    """compute.method: the engine; auto takes the fastest; auto by default."""
    compute__threads: int | None
    """compute.threads: how many threads to use."""
    compute__tolerance: float | None
    """compute.tolerance: the error allowed, 1e-2 to 1e-9; 1e-4 by default."""
    datasets: Entries | None
    """datasets: several measurements of one sample."""
    expansion: float | None
    """expansion: lengths are multiplied by 1 + this; 0 by default."""
    faults: FaultsGroup | None
    faults__deformation: float | None
    """faults.deformation: the probability of a slip, per layer."""
    faults__growth: float | None
    """faults.growth: the probability of a twin, per layer."""
    faults__seed: int | None
    """faults.seed: random seed for output.particle's stack."""
    fit: FitGroup | None
    fit__axis: Literal["q", "two_theta"] | str | None
    """fit.axis: q or two_theta; default from the header."""
    fit__background: FitBackgroundGroup | None
    fit__background__order: int | None
    """fit.background.order: degree of the background polynomial."""
    fit__background__values: ArrayLike | None
    """fit.background.values: its coefficients, if it is not free."""
    fit__blank: Path | Sequence[Path] | Data | Sequence[Data] | None
    """fit.blank: measured curves to add to the model."""
    fit__blank_scale: ArrayLike | None
    """fit.blank_scale: their factors, if they are not free."""
    fit__columns: ArrayLike | None
    """fit.columns: the columns of x, y and sigma, from 1."""
    fit__constraints: Entries | None
    """fit.constraints: bounds, ties and restraints."""
    fit__curve: Literal["intensity", "pdf"] | str | None
    """fit.curve: intensity or pdf; default from the header."""
    fit__data: Path | Data | None
    """fit.data: a measured curve to fit."""
    fit__free: Texts | None
    """fit.free: the parameters to refine."""
    fit__iterations: int | None
    """fit.iterations: maximum number of iterations."""
    fit__range: ArrayLike | None
    """fit.range: [min, max] of x to fit."""
    fit__restraint: FitRestraintGroup | None
    fit__restraint__closest: float | None
    """fit.restraint.closest: closest approach, relative to the start."""
    fit__restraint__shift: float | None
    """fit.restraint.shift: largest rms shift of free atoms."""
    fit__scale: float | None
    """fit.scale: the scale factor, if it is not free."""
    fit__small_angle: float | None
    """fit.small_angle: factor on the small-angle part of G(r)."""
    fit__states: int | None
    """fit.states: maximum number of non-zero weights."""
    fit__weights: Literal["sigma", "poisson", "none"] | str | None
    """fit.weights: sigma, poisson or none."""
    instrument: InstrumentGroup | None
    instrument__dq_column: int | None
    """instrument.dq_column: the column of fit.data with sigma(q)."""
    instrument__dq_over_q: float | None
    """instrument.dq_over_q: relative resolution, sigma(q) / q."""
    instrument__eta: float | None
    """instrument.eta: the Lorentzian fraction."""
    instrument__fwhm: float | None
    """instrument.fwhm: constant FWHM on a q axis, in q.unit."""
    instrument__lorch: bool | None
    """instrument.lorch: apply the Lorch window to G(r)."""
    instrument__polarisation: float | None
    """instrument.polarisation: K; 1 for a tube with no monochromator."""
    instrument__qbroad: float | None
    """instrument.qbroad: widens the peaks of G(r) as r grows."""
    instrument__qdamp: float | None
    """instrument.qdamp: damps G(r), in 1/angstrom."""
    instrument__u: float | None
    """instrument.u: FWHM^2 = u tan^2 + v tan + w."""
    instrument__v: float | None
    """instrument.v: v in that formula, in square degrees."""
    instrument__w: float | None
    """instrument.w: w in that formula, in square degrees."""
    instrument__zero: float | None
    """instrument.zero: zero offset of 2 theta, in degrees."""
    microstrain: float | None
    """microstrain: rms strain; peak widths grow with q."""
    output: OutputGroup | None
    output__cif: Path | None
    """output.cif: the file for the refined crystal."""
    output__distances: Path | None
    """output.distances: the file for r and p, or g when periodic."""
    output__fit: Path | None
    """output.fit: the file for x, data, error and model."""
    output__frames: Literal["mean", "each"] | str | None
    """output.frames: mean of the frames and files, or each; mean by default."""
    output__intensity: Path | None
    """output.intensity: the file for q and I."""
    output__normalisation: Literal["none", "atom", "self"] | str | None
    """output.normalisation: none, atom or self; none by default."""
    output__partials: Literal["none", "weighted", "faber-ziman", "ashcroft-langreth"] | str | None
    """output.partials: weighted, faber-ziman, ...; none by default."""
    output__particle: Path | None
    """output.particle: the file for the atoms, as cut or moved."""
    output__pdf: Path | None
    """output.pdf: the file for r and G."""
    output__plot: Path | None
    """output.plot: the file for an SVG plot."""
    output__refined: Path | None
    """output.refined: a run file with the fitted values."""
    output__report: Path | None
    """output.report: the file for the report, in JSON."""
    output__sizes: Path | None
    """output.sizes: the file for the free sizes of a fit."""
    output__structure_factor: Path | None
    """output.structure_factor: the file for q, S and F."""
    particle: ParticleGroup | None
    particle__atoms: ArrayLike | None
    """particle.atoms: [min, max] atoms of the clusters to screen."""
    particle__axis: ArrayLike | None
    """particle.axis: the direction [u, v, w]; c unless set."""
    particle__centre: ArrayLike | None
    """particle.centre: the centre, in fractional coordinates."""
    particle__counts: ArrayLike | None
    """particle.counts: size of a motif, as in ase.cluster."""
    particle__diameter: float | None
    """particle.diameter: the diameter, in angstrom."""
    particle__length: float | None
    """particle.length: length along the axis, in angstrom."""
    particle__lengths: ParticleLengthsGroup | None
    particle__lengths__mean: float | None
    """particle.lengths.mean: mean of a log-normal length."""
    particle__lengths__sd: float | None
    """particle.lengths.sd: the standard deviation of the lengths."""
    particle__planes: Entries | None
    """particle.planes: a list of entries with hkl and distance."""
    particle__relaxation: ParticleRelaxationGroup | None
    particle__relaxation__depth: float | None
    """particle.relaxation.depth: depth at which that shift falls to 1/e."""
    particle__relaxation__shift: float | None
    """particle.relaxation.shift: outward shift of the surface, in angstrom."""
    particle__shape: Literal["sphere", "ellipsoid", "box", "cylinder", "prism", "facets", "decahedron", "icosahedron", "octahedron"] | str | None
    """particle.shape: sphere, box, cylinder, facets, decahedron, ...."""
    particle__shell: ParticleShellGroup | None
    particle__shell__biso: float | None
    """particle.shell.biso: B of the shell's atoms."""
    particle__shell__expansion: float | None
    """particle.shell.expansion: radial strain of the shell."""
    particle__shell__hollow: bool | None
    """particle.shell.hollow: true leaves the core empty."""
    particle__shell__replace: Texts | None
    """particle.shell.replace: pairs of labels: core atom, shell atom."""
    particle__shell__thickness: float | None
    """particle.shell.thickness: thickness of the shell, in angstrom."""
    particle__size: ArrayLike | None
    """particle.size: the widths along x, y and z."""
    particle__sizes: ParticleSizesGroup | None
    particle__sizes__count: int | None
    """particle.sizes.count: the number of bins of free sizes."""
    particle__sizes__form: Literal["log-normal", "free"] | str | None
    """particle.sizes.form: log-normal (the default) or free."""
    particle__sizes__max: float | None
    """particle.sizes.max: the largest diameter of free sizes."""
    particle__sizes__mean: float | None
    """particle.sizes.mean: mean of a log-normal diameter, in angstrom."""
    particle__sizes__min: float | None
    """particle.sizes.min: the smallest diameter of free sizes."""
    particle__sizes__sd: float | None
    """particle.sizes.sd: standard deviation of the diameter."""
    particle__sizes__shares: ArrayLike | None
    """particle.sizes.shares: number fraction of each bin, if not fitted."""
    particle__sizes__weight: Literal["number", "volume"] | str | None
    """particle.sizes.weight: number (the default) or volume."""
    particle__twins: ArrayLike | None
    """particle.twins: the layers that are twin planes."""
    periodic: PeriodicGroup | str | None
    periodic__cutoff: float | None
    """periodic.cutoff: the longest distance that is summed."""
    periodic__diameter: float | None
    """periodic.diameter: diameter of spherical crystallites."""
    periodic__kind: Literal["off", "disordered", "crystalline"] | str | None
    """periodic.kind: off, disordered or crystalline."""
    periodic__window: Literal["positive", "none"] | str | None
    """periodic.window: positive or none; positive by default."""
    phases: Entries | None
    """phases: the sample's phases: a list of entries."""
    q__count: int | None
    """q.count: the number of points, in place of a step."""
    q__file: Path | None
    """q.file: a curve whose first column is the axis."""
    q__max: float | None
    """q.max: the last q; 25 by default."""
    q__min: float | None
    """q.min: the first q; 0.5 by default."""
    q__spacing: Literal["linear", "log"] | str | None
    """q.spacing: linear or log, with a count; linear by default."""
    q__step: float | None
    """q.step: the step; 0.01 by default."""
    q__unit: Literal["1/A", "1/nm"] | str | None
    """q.unit: 1/A or 1/nm; 1/A by default."""
    q__values: ArrayLike | None
    """q.values: a list, in place of a range."""
    r__count: int | None
    """r.count: the number of points, in place of a step."""
    r__file: Path | None
    """r.file: a curve whose first column is the axis."""
    r__max: float | None
    """r.max: the last r; 30 by default."""
    r__min: float | None
    """r.min: the first r; 0 by default."""
    r__spacing: Literal["linear", "log"] | str | None
    """r.spacing: linear or log, with a count; linear by default."""
    r__step: float | None
    """r.step: the step; 0.01 by default."""
    r__values: ArrayLike | None
    """r.values: a list, in place of a range."""
    radiation: Literal["xray", "neutron", "electron", "unit"] | str | None
    """radiation: xray, neutron, electron or unit; xray by default."""
    sites: Entries | None
    """sites: changes to crystal sites: a list of entries."""
    solvent: bool | SolventGroup | None
    """solvent: true models a solution in water."""
    solvent__c1: float | None
    """solvent.c1: scales the radii of the excluded volume; 1 by default."""
    solvent__c2: float | None
    """solvent.c2: the contrast of the hydration layer; 0 by default."""
    solvent__d2o: float | None
    """solvent.d2o: the fraction of D2O; 0 by default."""
    solvent__density: float | None
    """solvent.density: electrons per cubic angstrom of solvent; 0.334 by default."""
    solvent__deuterated: Texts | None
    """solvent.deuterated: chains that have D on carbon."""
    solvent__deuteration: float | None
    """solvent.deuteration: their fraction of D; 1 unless set."""
    solvent__exchange: float | None
    """solvent.exchange: fraction of labile hydrogens that exchange; 0.9 by default."""
    solvent__keep_ions: bool | None
    """solvent.keep_ions: keep free salt ions with the solute."""
    species: Entries | None
    """species: user-defined scatterers: a list of entries."""
    structure__altlocs: Literal["first", "all"] | str | None
    """structure.altlocs: first or all conformers; first by default."""
    structure__assembly: str | None
    """structure.assembly: a biological assembly, by name."""
    structure__atom_style: Literal["atomic", "charge", "molecular", "full", "bond", "angle", "sphere", "dipole", "ellipsoid", "spin", "dpd", "hybrid"] | str | None
    """structure.atom_style: the atom style of a LAMMPS data file."""
    structure__exclude: Texts | None
    """structure.exclude: labels to leave out."""
    structure__exclude_residues: Texts | None
    """structure.exclude_residues: residues to leave out."""
    structure__file: Path | Sequence[Path] | StructureLike | None
    """structure.file: the atoms; - is standard input."""
    structure__format: Literal["auto", "xtc", "trr", "dcd", "netcdf", "tng", "tpr", "lammps-dump", "psf", "cif", "lammps-data", "pdb", "gro", "vasp", "xyz", "points"] | str | None
    """structure.format: auto, xyz, pdb, cif, gro, ...; auto by default."""
    structure__formula: Literal["check", "ignore"] | str | None
    """structure.formula: check or ignore a CIF's formula; check by default."""
    structure__frames: StructureFramesGroup | None
    structure__frames__first: int | None
    """structure.frames.first: first frame, from 0; negative from the end."""
    structure__frames__last: int | None
    """structure.frames.last: last frame, which is included."""
    structure__frames__stride: int | None
    """structure.frames.stride: the step between frames."""
    structure__hydrogens: Literal["auto", "add", "none"] | str | None
    """structure.hydrogens: auto, add or none, for known residues; auto by default."""
    structure__list: Path | None
    """structure.list: a text file that lists structure files."""
    structure__merge_models: bool | None
    """structure.merge_models: treat all models as one particle."""
    structure__names: Entries | None
    """structure.names: elements by atom name: a list of entries."""
    structure__occupancy: Literal["auto", "file", "full"] | str | None
    """structure.occupancy: auto, file or full; auto by default."""
    structure__origin: int | None
    """structure.origin: origin choice 1 or 2, if a CIF omits it."""
    structure__scale: float | None
    """structure.scale: angstrom per unit of the file; 1 by default."""
    structure__select: StructureSelectGroup | None
    structure__select__centre: ArrayLike | None
    """structure.select.centre: x, y and z of a sphere to keep."""
    structure__select__column: str | None
    """structure.select.column: a column, or chain, name or residue."""
    structure__select__radius: float | None
    """structure.select.radius: the radius of that sphere."""
    structure__select__values: Texts | None
    """structure.select.values: the values in that column to keep."""
    structure__topology: Path | None
    """structure.topology: the file that names a trajectory's atoms."""
    structure__types: Texts | None
    """structure.types: the labels of types 1, 2, ...."""
    structure__unwrap: bool | None
    """structure.unwrap: rejoin molecules split by the box."""
    structure__weights: ArrayLike | None
    """structure.weights: weight of each file or frame in the mean."""
    thermal: ThermalGroup | None
    thermal__biso: float | None
    """thermal.biso: B, in square angstrom."""
    thermal__delta1: float | None
    """thermal.delta1: correlated motion, the term in 1/r."""
    thermal__delta2: float | None
    """thermal.delta2: correlated motion, the term in 1/r^2."""
    thermal__from_file: bool | None
    """thermal.from_file: each atom's B, from the file."""
    thermal__uiso: float | None
    """thermal.uiso: U = B / 8 pi^2, instead of B."""
    two_theta__count: int | None
    """two_theta.count: the number of points, in place of a step."""
    two_theta__file: Path | None
    """two_theta.file: a curve whose first column is the axis."""
    two_theta__max: float | None
    """two_theta.max: the last two_theta; 120 by default."""
    two_theta__min: float | None
    """two_theta.min: the first two_theta; 5 by default."""
    two_theta__spacing: Literal["linear", "log"] | str | None
    """two_theta.spacing: linear or log, with a count; linear by default."""
    two_theta__step: float | None
    """two_theta.step: the step; 0.02 by default."""
    two_theta__values: ArrayLike | None
    """two_theta.values: a list, in place of a range."""
    wavelength: Literal["CuKa", "CuKa1", "MoKa", "MoKa1", "CoKa", "CoKa1", "FeKa", "FeKa1", "CrKa", "CrKa1", "AgKa", "AgKa1"] | str | float | None
    """wavelength: in angstrom, or a tube such as CuKa."""


class PdfKeywords(Keywords, total=False):
    q: QGroup | ArrayLike | Path | None


class JobKeywords(PdfKeywords, total=False):
    r: RGroup | ArrayLike | Path | None
    two_theta: TwoThetaGroup | ArrayLike | Path | None


class Settings(JobKeywords, total=False):
    structure: StructureGroup | StructureLike | None
