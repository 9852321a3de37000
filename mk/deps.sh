#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing: deps.sh [all]
set -eu

required="gcc g++ libc6-dev pkg-config zlib1g-dev libdeflate-dev libxxhash-dev
    libjansson-dev libpng-dev
    libutf8proc-dev libexpat1-dev
    rapidjson-dev pocl-opencl-icd libcmocka-dev python3-pytest python3-numpy python3-pil"
# The build does without these, and says so when a file needs one.
optional="libjpeg-dev libstb-dev libmeshoptimizer-dev libdraco-dev libassimp-dev libzip-dev
    libopenexr-dev libtiff-dev libwebp-dev"
if [ "${1:-}" = all ]; then
    required="$required clang clang-format clang-tidy flake8 mypy cmake
        python3-pip python3-setuptools python3-venv python3-wheel
        git man-db gcc-aarch64-linux-gnu libc6-dev-arm64-cross
        gcc-mingw-w64-x86-64 libz-mingw-w64-dev
        qemu-user wine wine64 dpkg-dev"
    optional="$optional assimp-testmodels libembree-dev libtinyobjloader-dev mono-mcs oclgrind
        python3-pyopencl python3-distributed libclang-rt-dev locales"
fi

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Install the equivalents of:" >&2
    echo "ocl-icd-opencl-dev $required $optional" | xargs >&2
    exit 1
fi

# Some names are virtual, and count if an installed package provides them.
installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' |
    sed -n 's/^installed //p' | tr ' ,' '[\n*]')
missing_of() {
    for package; do
        echo "$installed" | grep -qxF "$package" || printf ' %s' "$package"
    done
}

# Any ICD loader with the Khronos headers will do.
has_opencl() {
    printf '#include <CL/cl.h>\nint main(void) { return clFlush(0); }\n' |
        ${CC:-cc} -DCL_TARGET_OPENCL_VERSION=120 -x c - -o /dev/null -lOpenCL 2>/dev/null
}
has_opencl || required="$required ocl-icd-opencl-dev"

required=$(missing_of $required)
optional=$(missing_of $optional)
if [ -z "$required$optional" ]; then
    echo "Nothing is missing."
    exit 0
fi

as_root=
if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || sudo -v; }; then
        echo "Ask an administrator to run: apt-get install$required$optional" >&2
        [ -z "$required" ] || exit 1
        echo "These are optional, so the build can go ahead." >&2
        exit 0
    fi
    as_root=sudo
fi

apt() {
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -o Acquire::Retries=3 \
        -o DPkg::Lock::Timeout=120 "$@"
}

# One unreachable source must not stop packages that the others have.
apt update || true
[ -z "$required" ] || apt install -y --no-install-recommends $required
[ -z "$optional" ] || apt install -y --no-install-recommends $optional ||
    for package in $optional; do
        apt install -y --no-install-recommends "$package" || echo "Going without $package." >&2
    done
