#!/usr/bin/env bash
# Runs the GPU kernels under compute-sanitizer. Its argument is the folder of the test programs.
set -euo pipefail
cd "$1"
./test_paths gpu two_heaps >/dev/null || exit # 77 where there is no GPU
if ! command -v compute-sanitizer >/dev/null; then
    echo "SKIPPED: compute-sanitizer is not on the PATH"
    exit 77
fi

check() {
    echo "== $*"
    compute-sanitizer --error-exitcode 1 --tool "$@" 2>&1 | grep -E '^=========|FAILED'
}

for tool in memcheck racecheck initcheck synccheck; do
    check "$tool" ./test_paths gpu
    check "$tool" ./test_rules gpu
    check "$tool" ./test_periodic gpu 'every_path*'
    check "$tool" ./test_own_terms gpu 'three_tiles*'
    check "$tool" ./test_gpu_tiles
    check "$tool" ./test_distances gpu 'shells_are*'
    check "$tool" ./test_own_terms gpu 'periodic_boxes*'
    check "$tool" ./test_own_terms gpu 'more_levels*'
    check "$tool" ./test_batch 600 11
    check "$tool" ../test_arrays gpu
done
check memcheck ../test_screening_gpu
check racecheck ./test_engines gpu 'tetrahedron*'
check memcheck ./test_engines gpu 'every_size*'
check memcheck ./test_units gpu 'atoms_past*'
