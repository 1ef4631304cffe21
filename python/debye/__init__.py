"""The Debye scattering equation, fast and to a stated error.

>>> import debye
>>> debye.intensity((["C", "C"], [[0, 0, 0], [0, 0, 1.5]]), [0.0], radiation="unit").round(2)
array([4.])

A structure is a path, an ASE Atoms, (symbols, positions) or a Structure. Every setting of
debye.cfg(5) is a keyword; `settings` lists them with their defaults.
"""

from debye import _native
from debye._calls import Fit, Parameter, distances, fit, intensity, pdf, structure_factor
from debye._errors import AccuracyError, Error, InputError, InputWarning
from debye._job import Job
from debye._structure import Structure

__version__, back_ends, _rows = _native.about()
settings = {name: {"default": default, "summary": summary} for name, default, summary in _rows}

__all__ = [
    "AccuracyError",
    "Error",
    "Fit",
    "InputError",
    "InputWarning",
    "Job",
    "Parameter",
    "Structure",
    "back_ends",
    "distances",
    "fit",
    "intensity",
    "pdf",
    "settings",
    "structure_factor",
]
