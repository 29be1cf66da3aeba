# Sourced by the scripts that install into .deps. None of this needs root.

fail() { printf '%s\n' "$@" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

# The installer is conda's own library for Python, so no conda needs to be there.
install_conda_installer() {
  local python=${WAVEJIT_SETUP_PYTHON:-python3}
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 8))' 2>/dev/null ||
    fail "The set-up needs Python 3.8 or later, as python3 or in WAVEJIT_SETUP_PYTHON."
  installer=(env "PYTHONPATH=$PWD/.deps/installer${PYTHONPATH:+:$PYTHONPATH}" "$python" scripts/deps/conda_forge.py)
  "${installer[@]:0:3}" -c 'import rattler' 2>/dev/null && return
  if ! "$python" -m pip --version >/dev/null 2>&1; then
    "$python" -m venv .deps/pip || fail "The set-up needs a Python that has pip or venv."
    python=.deps/pip/bin/python
  fi
  PIP_ROOT_USER_ACTION=ignore "$python" -m pip install --quiet --disable-pip-version-check \
    --upgrade --target .deps/installer 'py-rattler>=0.25,<=0.30'
}

# Usage: install_from_conda_forge FOLDER [--no-deps] PACKAGE...
# It does nothing if the folder holds just those.
install_from_conda_forge() {
  local prefix=$PWD/.deps/$1 installer
  [[ $(cat "$prefix/installed" 2>/dev/null) != "${*:2}" ]] || return 0
  echo "== Installing from conda-forge into .deps/$1: ${*:2}"
  rm -rf "$prefix"
  install_conda_installer && "${installer[@]}" "$prefix" "${@:2}" &&
    echo "${*:2}" >"$prefix/installed"
}

# Debian's device libraries are ROCm 5.2's, which know no recent GPU.
install_device_libraries() {
  install_from_conda_forge rocm-device-libs --no-deps rocm-device-libs=6.4.3
}

# Puts the portable toolchain's programs first, if scripts/setup chose it for build/.
use_tools_of_the_build() {
  if [[ $(cat build/preset) == portable ]]; then export PATH=$PWD/.deps/tools/bin:$PATH; fi
}
