#!/usr/bin/env bash
# Builds the libFuzzer targets and runs them, one on each core, starting from the files in tests/files.
#
#   scripts/fuzz.sh [LIBFUZZER OPTION]...     such as -max_total_time=600
#
# With no option it makes a short pass from a fixed seed. TARGETS names some of them; BUILD_DIR is
# the folder to build in (default: build-fuzz), which also keeps the corpus and any input that fails.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh
export BUILD_DIR=${BUILD_DIR:-build-fuzz}

need_program clang clang
compgen -G '/usr/lib/llvm-*/lib/clang/*/lib/linux/libclang_rt.fuzzer*' >/dev/null || wanted+=(libclang-rt-dev)
compgen -G '/usr/lib/llvm-*/lib/libomp.so' >/dev/null || wanted+=(libomp-dev)
install_missing
# A short pass is mostly the build, which is quicker with no optimisation.
level=-O1
(($#)) || level=-O0
scripts/setup.sh -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_C_FLAGS="$level" -DDEBYE_FUZZ=ON -DDEBYE_TESTS=OFF -DDEBYE_CUDA=OFF -DDEBYE_CHEMFILES=OFF \
    -DDEBYE_MPI=OFF

# fuzz TARGET OPTION...
fuzz() {
    local target=$1 seeds=tests/files/$1 log=$BUILD_DIR/$1.log
    [[ $target == run-file ]] && seeds=configs
    mkdir -p "$BUILD_DIR/corpus/$target"
    if ! nice "$BUILD_DIR/tests/fuzz/fuzz-$target" -timeout=20 -artifact_prefix="$BUILD_DIR/$target-" \
        "${@:2}" "$BUILD_DIR/corpus/$target" "$seeds" >"$log" 2>&1; then
        echo "$target failed:"
        tail -n 40 "$log"
        return 1
    fi
    echo "$target: $(tail -n 1 "$log")"
}
export -f fuzz

(($#)) || set -- -seed=1 -runs=2500
# The slowest goes first, so that no core waits for it at the end.
read -ra targets <<<"${TARGETS:-curve xyz points pdb gro psf lammps-dump lammps-data vasp cif binary run-file}"
printf '%s\n' "${targets[@]}" | xargs -P "$(nproc)" -I {} bash -c 'fuzz "$@"' - {} "$@"
