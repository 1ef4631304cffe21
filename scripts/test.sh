#!/usr/bin/env bash
# Sets up, builds and runs the tests. Options go to CMake. Tests that need a GPU are listed as
# skipped where there is none, and those in Python as disabled where the package cannot be built.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

need_program pkg-config pkg-config
install_missing
python=(-DDEBYE_PYTHON=OFF)
if [[ " $* " != *" -DDEBYE_PYTHON=OFF "* ]]; then
    if make_venv && has_python_header; then
        python=(-DDEBYE_PYTHON=ON -DPython_EXECUTABLE="$PWD/build-venv/bin/python")
    else
        echo "Going on without the tests in Python, which need 3.11, its headers, venv and PyPI." >&2
    fi
fi
scripts/setup.sh -DDEBYE_TESTS=ON "${python[@]}" "$@"

# Two at a time, with idle threads asleep. A GPU's tests need it to themselves.
together=2
[[ -e /dev/nvidiactl ]] && together=1
OMP_WAIT_POLICY=passive ctest --test-dir "${BUILD_DIR:-build}" --parallel "$together" \
    --output-on-failure --no-tests=error
