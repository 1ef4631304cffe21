#!/usr/bin/env bash
# Sets up, builds, and plots the X-ray pattern of a nanoparticle. Options go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh -DDEBYE_TESTS=OFF "$@"
echo
debye=${BUILD_DIR:-build}/debye
if "$debye" --quiet --describe examples/ceria.cif >/dev/null 2>&1; then
    "$debye" -c configs/particle.cfg
    name=ceria
else
    echo "This build reads no CIF, for want of gemmi, so the atoms come from an XYZ file."
    "$debye" -c configs/gold.cfg -s output.plot=gold.svg
    name=gold
fi
echo
echo "The plot is in $PWD/$name.svg, and the columns of q and I in $name.dat."
