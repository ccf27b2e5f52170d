#!/usr/bin/env bash
# Installs what the tests need, into .venv and through apt, and runs them. Arguments go to pytest.
# PYTHON names the interpreter (3.11 or later); EXTRA_PACKAGES lists more for pip to install.
set -euo pipefail
cd "$(dirname "$0")/.."

system_packages=(
    python3-venv
    # Slicer's views and the Qt panel, rendered without a screen
    libosmesa6 libgl1 libegl1 libegl-mesa0 libgl1-mesa-dri libglib2.0-0
    libxkbcommon0 libdbus-1-3 libfontconfig1 fonts-dejavu-core
    # The extension's installed layout
    cmake make git
    # The reference OpenIGTLink peers, which come as source
    g++ libopenigtlink-dev openigtlink-examples
)

if ! command -v apt-get > /dev/null; then
    echo "This system has no apt; some tests need its equivalents of: ${system_packages[*]}" >&2
elif ! dpkg --status "${system_packages[@]}" &> /dev/null; then
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" -eq 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq --no-install-recommends "${system_packages[@]}"
fi

[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
# shellcheck disable=SC2086  # EXTRA_PACKAGES is a list.
.venv/bin/pip install --quiet --editable '.[test]' ${EXTRA_PACKAGES:-}

# One thread each, since the workers already fill the cores.
OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 exec .venv/bin/pytest --numprocesses auto --maxprocesses 8 "$@"
