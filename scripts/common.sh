# Sourced by the other scripts.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
source "$root/scripts/apt.sh"
source "$root/scripts/conda.sh"

# The options that the packages' origin adds to every configuration.
origin_options=()

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# listed FILE JOB...: the packages that a list in scripts/ has for those jobs, one on a line.
listed() {
  awk -v jobs=" ${*:2} " 'index(jobs, " " $1 " ") { for (k = 2; k <= NF; ++k) print $k }' "$root/scripts/$1"
}

# Installs what a job lacks: with apt where that will do, or else into a conda environment, which it then uses.
# YOKE_PACKAGES=apt, conda or none makes the choice.
install_packages() {
  local job=$1 origin=${YOKE_PACKAGES:-}
  if [[ -z $origin ]] && conda_serves "$job" && is_built_with_conda "$root/build"; then origin=conda; fi
  case $origin in
    none) ;;
    conda) install_with_conda "$job" ;;
    apt) install_with_apt "$job" || fail "apt will not do: $apt_obstacle." ;;
    '')
      install_with_apt "$job" && return
      echo "apt will not do: $apt_obstacle." >&2
      install_with_conda "$job"
      ;;
    *) fail "YOKE_PACKAGES is \"$origin\". Set it to apt, conda or none." ;;
  esac
}

# Installs those packages from PyPI into build/python, in the versions of python-versions.txt.
python_tools() {
  [[ -x $root/build/python/bin/pip ]] || python3 -m venv "$root/build/python"
  "$root/build/python/bin/pip" install --quiet --disable-pip-version-check -c "$root/scripts/python-versions.txt" "$@" >&2
}

# configure FOLDER OPTION...
configure() {
  local was_conda=''
  # CMake would keep the compiler and the libraries of the other origin.
  if is_built_with_conda "$1"; then was_conda=yes; fi
  [[ $was_conda == "${conda_in_use:+yes}" ]] || rm -rf "$1/CMakeCache.txt" "$1/CMakeFiles"
  local first=()
  # A build from nothing is far faster if files are compiled in batches.
  [[ -e $1/CMakeCache.txt ]] || first=(-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16)
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$root" -B "$1" --log-level=WARNING "${first[@]}" \
    "${origin_options[@]}" "${@:2}" >&2
}

# compile FOLDER TARGET...: builds those targets, or all. A batch takes a compiler up to 2 GB.
compile() {
  local jobs
  jobs=$(awk -v cores="$(nproc)" '$1 == "MemTotal:" { fit = int($2 / 2e6); print fit < 1 ? 1 : fit < cores ? fit : cores }' /proc/meminfo)
  cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs}" ${2:+--target} "${@:2}" >&2
}

# run_tests FOLDER ARGUMENT...: the arguments go to ctest. It is an error if they choose no test.
run_tests() {
  ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
}

# Configures build/ with the given options and those of YOKE_CMAKE_OPTIONS.
configure_build() {
  local further
  read -ra further <<<"${YOKE_CMAKE_OPTIONS:-}"
  configure "$root/build" "$@" "${further[@]}"
}

# The same, and builds it.
build() {
  configure_build "$@"
  compile "$root/build"
}
