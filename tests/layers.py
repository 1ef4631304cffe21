"""Fails when a folder of src/ includes one that it may not."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]

# A folder may include itself, base/ and these. An entry with a slash is a single header.
PHYSICS = "structure physics sum/sum.h"
SUMS = "sum/batch.h sum/crystal.h sum/delegate.h sum/gradient.h sum/real_product.h"
MAY_INCLUDE = {
    "base": "",
    "sum": "",
    "structure": "",
    "fit": "",
    "io": "structure",
    "physics": "structure io/gemmi.h sum/sum.h",
    "settings": "io sum/sum.h",
    "parallel": "io/output.h io/spool.h io/path.h sum/sum.h sum/delegate.h",
    "model": f"{PHYSICS} fit/solver.h",
    "calc": f"{PHYSICS} model {SUMS}",
    "config": f"{PHYSICS} model io settings",
    "input": f"{PHYSICS} model io settings calc/frame.h config/config.h config/reading.h",
    "output": f"{PHYSICS} model io settings calc/calculator.h config/joint.h input/summary.h",
    "job": "settings calc config/joint.h fit/quasi_newton.h input output parallel sum/batch.h",
}


def faults():
    for path in sorted([*ROOT.glob("src/*/**/*.[ch]*"), ROOT / "python" / "native.c"]):
        folder = path.relative_to(ROOT).parts[1]
        # The programs and the Python module see debye.h alone.
        is_client = folder in ("cli", "native.c")
        allowed = [folder] if is_client else [folder, "base", *MAY_INCLUDE[folder].split()]
        for header in re.findall(r'^#include "(\w+/.*)"', path.read_text(), re.MULTILINE):
            if header not in allowed and header.split("/")[0] not in allowed:
                yield f"{path.relative_to(ROOT)} may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
