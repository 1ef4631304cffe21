#!/usr/bin/env bash
# Makes one wheel in dist/ that runs on any x86-64 Linux with glibc 2.28 and Python 3.11 or later.
# It needs micromamba, mamba or conda, which put the compilers and libraries into build-wheel/.
#
#   scripts/wheel.sh [--no-cuda]
#
# CUDAARCHS=90, say, builds for one kind of GPU alone, which is quicker.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

case $* in
"") cuda=ON ;;
--no-cuda) cuda=OFF ;;
*) echo "usage: scripts/wheel.sh [--no-cuda]" >&2 && exit 2 ;;
esac
[[ $(uname -sm) == "Linux x86_64" ]] || { echo "This script is for Linux on x86-64." >&2 && exit 1; }

work=$PWD/build-wheel
tools=$work/tools
build=$work/build
# CUDA 12 runs on drivers from 525 on. CUDA 13 would need 580.
conda_prefix "$tools" gcc_impl_linux-64=14 gxx_impl_linux-64=14 sysroot_linux-64=2.28 \
    cuda-nvcc-impl=12.9 cuda-cudart-static=12.9 cmake ninja patchelf python=3.11 pip \
    gsl=2.8 fftw=3.3 libconfig=1.7 zlib
python=("$tools/bin/python" -I)
pip=("${python[@]}" -m pip --disable-pip-version-check)
export PIP_ROOT_USER_ACTION=ignore
"${pip[@]}" install --quiet "auditwheel>=6" "scikit-build-core>=0.11"

# conda-forge's libraries in C++ need a later libstdc++ than such a system has. So gemmi is a
# version that is all headers, and chemfiles' library comes from its own wheel, which has no headers.
chemfiles=0.10.4
conda_prefix "$work/headers" --no-deps gemmi=0.5.8 chemfiles-lib=$chemfiles
[[ -e $work/chemfiles ]] || "${pip[@]}" install --quiet --no-deps --only-binary :all: \
    --target "$work/chemfiles" chemfiles==$chemfiles

# The licence of each library that goes into the wheel goes with it.
rm -rf "$work/licenses"
mkdir "$work/licenses"
for record in "$work"/headers/conda-meta/*.json \
    "$tools"/conda-meta/{gsl,fftw,libconfig,zlib,cuda-cudart-static,cuda-cccl_linux-64}-[0-9]*.json; do
    package=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$record")
    cp -r "$package/info/licenses" "$work/licenses/$(basename "$record" .json)"
done

rm -rf "$build" "$work/plain" "$work/repaired"
export PATH=$tools/bin:$PATH
export CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
export CUDACXX=$tools/bin/nvcc CUDAHOSTCXX=$tools/bin/$CXX
# A private libstdc++, which shares no symbol with the one that chemfiles or PyTorch loads.
export LDFLAGS="-static-libstdc++ -Wl,--exclude-libs,ALL -Wl,--as-needed"
unset CFLAGS CXXFLAGS CPPFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH
options=(DEBYE_CUDA="$cuda" DEBYE_STATIC=ON DEBYE_GEMMI=ON DEBYE_CHEMFILES=ON
    CMAKE_PREFIX_PATH="$tools;$work/headers" CMAKE_IGNORE_PREFIX_PATH="/usr;/usr/local;/"
    chemfiles_LIBRARY="$work/chemfiles/chemfiles/libchemfiles.so"
    DEBYE_BUNDLED_LICENSES="$work/licenses")
"${pip[@]}" wheel --verbose --no-deps --no-build-isolation --wheel-dir "$work/plain" . \
    -Cbuild-dir="$build" "${options[@]/#/-Ccmake.define.}"
if [[ $cuda == ON && $("$build/debye" --version) != *CUDA* ]]; then
    echo "The GPU engines were not built: CMake says why above." >&2
    exit 1
fi

# This copies in the shared libraries, and fails if anything needs a later system.
LD_LIBRARY_PATH=$work/chemfiles/chemfiles:$tools/lib \
    "${python[@]}" -m auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --strip \
    --wheel-dir "$work/repaired" "$work"/plain/*.whl
mkdir -p dist
rm -f dist/debye-*.whl
mv "$work"/repaired/*.whl dist
ls -l dist/debye-*.whl
