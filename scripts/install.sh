# shellcheck shell=bash disable=SC2034,SC2154
# What ./run installs, and how. Its variables are ./run's.

build_packages=(gcc g++ meson ninja-build pkg-config gstreamer1.0-tools
  libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev libcairo2-dev libcfitsio-dev
  libdlpack-dev liberfa-dev libfftw3-dev libhdf5-dev liblzf-dev libmuparser-dev libtiff-dev
  libtomlplusplus-dev libyaml-dev zlib1g-dev fonts-dejavu-core)
test_packages=(gstreamer1.0-plugins-base locales python3-numpy)
# By the Meson option that needs them.
declare -A feature_packages=(
  [gdal]=libgdal-dev
  [introspection]='gobject-introspection libgirepository1.0-dev'
  [mpi]='libopenmpi-dev openmpi-bin'
)
# For the pictures and progress of the scripts in pipelines/, and for udpsink and udpsrc.
script_plugins=(gstreamer1.0-plugins-base gstreamer1.0-plugins-good)
# For gdppay.
stock_plugins=(gstreamer1.0-plugins-bad)
# Version 22 passes over system headers, where older ones spend most of their time.
clang_tidy=${XCORR_CLANG_TIDY:-clang-tidy-22}
package_packages=(dpkg-dev binutils)
package_test_packages=(python3-venv python3-numpy python3-gi gir1.2-gstreamer-1.0)
fuzz_packages=(clang llvm libclang-rt-dev libomp-dev)
# For compiling Corrfunc.
peer_packages=(make libgsl-dev python3-dev)
lint_packages=("$clang_tidy" shellcheck git)

is_installed() {
  dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

install_packages() {
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)

  if ! command -v apt-get >/dev/null; then
    say "there is no apt here, so this assumes the equivalents of: $*"
    return 0
  fi
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0

  if [[ $EUID -ne 0 ]]; then
    command -v sudo >/dev/null ||
      die "there is no sudo; as root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  say "installing with apt: ${missing[*]}"
  # One broken repository fails the update, and need not hold our packages.
  "${apt[@]}" update >&2 || say "apt-get update failed; trying with the old lists"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# Installs scripts/requirements-$1.txt into $venv, unless that is done.
install_python_packages() {
  local wanted=$root/scripts/requirements-$1.txt installed=$venv/requirements-$1.txt

  if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    python3 -m venv --clear "$venv"
  fi
  cmp -s "$wanted" "$installed" && return 0

  say "installing with pip into $venv: the packages in $wanted"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    --requirement "$wanted" >&2
  cp "$wanted" "$installed"
}
