# Sourced by common.sh: the packages of conda-packages.txt, in environments that need no root.

conda_folder=$root/build/conda
# The environment that this script builds with, if any.
conda_in_use=''

conda_serves() { grep -qE "^$1( |$)" "$root/scripts/conda-packages.txt"; }

is_built_with_conda() { grep -qsF "CMAKE_COMMAND:INTERNAL=$conda_folder/" "$1/CMakeCache.txt"; }

# A shell's hook hides micromamba and conda in functions, which scripts do not see, and names them in variables.
conda_program() {
  local name
  for name in "${MAMBA_EXE:-}" micromamba mamba "${CONDA_EXE:-}" conda; do
    type -P "$name" && return
  done
  fail "Yoke can take its compiler and libraries from conda-forge, without root, but found no micromamba, mamba or conda." \
    "Install one of those, and run this again. Or install these yourself, and set YOKE_PACKAGES=none:" \
    "  g++ 12 or later, CMake 3.25 or later, Ninja, pkg-config, LLVM 18 to 22, fmt 9 to 12," \
    "  and the other libraries that docs/install.md lists."
}

# conda_environment NAME PACKAGE...: makes sure that $conda_folder/NAME has those.
conda_environment() {
  local prefix=$conda_folder/$1 verb=create program
  local asked=$prefix/yoke-packages.txt
  if [[ -f $asked ]]; then
    grep -qvxFf "$asked" < <(printf '%s\n' "${@:2}") || return 0
    verb=install
  fi
  program=$(conda_program)
  [[ $prefix != *[[:space:]]* ]] || fail "conda-forge's compilers do not work in \"$prefix\". Move Yoke to a path without spaces."
  # It may be what is left of an attempt that was interrupted.
  [[ $verb == install ]] || rm -rf "$prefix"
  echo "Installing into $prefix: ${*:2}" >&2
  "$program" $verb --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:2}" >&2
  printf '%s\n' "${@:2}" >>"$asked"
}

# use_conda NAME C_COMPILER CXX_COMPILER: builds with that environment from here on, and with none of the system's libraries.
use_conda() {
  conda_in_use=$conda_folder/$1
  export PATH=$conda_in_use/bin:$PATH CC=$conda_in_use/bin/$2 CXX=$conda_in_use/bin/$3 CMAKE_PREFIX_PATH=$conda_in_use
  export PKG_CONFIG_LIBDIR=$conda_in_use/lib/pkgconfig:$conda_in_use/share/pkgconfig
  # An active environment of the user's sets these to its own folders.
  unset PKG_CONFIG_PATH CFLAGS CXXFLAGS CPPFLAGS LDFLAGS
  origin_options=('-DCMAKE_IGNORE_PREFIX_PATH=/;/usr;/usr/local')
}

# Shows PoCL to the environment in use. It has one of its own, since it would hold that to its own version of LLVM.
add_pocl() {
  local packages
  mapfile -t packages < <(listed conda-packages.txt pocl)
  conda_environment pocl "${packages[@]}"
  ln -sf "$conda_folder/pocl/etc/OpenCL/vendors/pocl.icd" "$conda_in_use/etc/OpenCL/vendors/"
}

install_with_conda() {
  local packages
  conda_serves "$1" || fail "This needs Debian's packages, or their equivalents and YOKE_PACKAGES=none:" \
    "$(listed packages.txt build "$1" | xargs)"
  mapfile -t packages < <(listed conda-packages.txt versions build "$1")
  conda_environment tools "${packages[@]}"
  use_conda tools gcc g++
  [[ $1 != test && $1 != bench ]] || add_pocl
}
