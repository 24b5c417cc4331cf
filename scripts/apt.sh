# Sourced by common.sh: the packages of packages.txt, from Debian or Ubuntu.

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# The version that is installed, or else the one that would be. It is empty if there is neither.
apt_version() {
  if is_installed "$1"; then
    dpkg-query -W -f '${Version}\n' "$1" | sed -n 1p
  else
    LC_ALL=C apt-cache policy "^${1//+/[+]}\$" | awk '$1 == "Candidate:" && $2 != "(none)" { print $2; exit }'
  fi
}

# The package of LLVM to build with, in the order of cmake/dependencies.cmake. One that is installed comes first.
apt_llvm() {
  local choices=(llvm-{19,22,21,20,18}-dev) package
  for package in "${choices[@]}"; do
    if is_installed "$package"; then echo "$package" && return; fi
  done
  for package in "${choices[@]}"; do
    if [[ -n $(apt_version "$package") ]]; then echo "$package" && return; fi
  done
  echo "${choices[0]}"
}

# The packages that a job lacks.
apt_missing() {
  local package llvm
  llvm=$(apt_llvm)
  # Another LLVM than 19 is linked statically, and then needs this.
  [[ $llvm == llvm-19-dev ]] || llvm+=' libzstd-dev'
  for package in $(listed packages.txt build "$1" | sed "s/^llvm-19-dev$/$llvm/"); do
    is_installed "$package" || echo "$package"
  done
}

# Returns 1 with the reason in apt_obstacle, and installs nothing, if apt cannot give a job all that it needs.
install_with_apt() {
  local missing as_root=() package least
  apt_obstacle="this is neither Debian nor Ubuntu"
  command -v apt-get >/dev/null && command -v dpkg-query >/dev/null || return 1
  mapfile -t missing < <(apt_missing "$1")
  if ((${#missing[@]} > 0)); then
    if ((EUID != 0)); then
      as_root=(sudo)
      apt_obstacle="installing ${missing[*]} needs root or sudo"
      command -v sudo >/dev/null && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; } || return 1
    fi
    # One broken source need not matter.
    "${as_root[@]}" apt-get update -qq >&2 || true
    mapfile -t missing < <(apt_missing "$1")
  fi
  for package in "${missing[@]}"; do
    apt_obstacle="it has no $package"
    [[ -n $(apt_version "$package") ]] || return 1
  done
  for least in g++=4:12 cmake=3.25 libfmt-dev=9; do
    apt_obstacle="its ${least%=*} is older than ${least##*[=:]}"
    dpkg --compare-versions "$(apt_version "${least%=*}")" ge "${least#*=}" || return 1
  done
  if ((${#missing[@]} > 0)); then
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2 ||
      fail "apt-get failed. Mend that, or set YOKE_PACKAGES=conda."
  fi
  # The warnings of a compiler that Yoke is not tested with must not stop a newcomer.
  [[ $(apt_version g++) == 4:12.* ]] || origin_options=(-DYOKE_WARNINGS_AS_ERRORS=OFF)
}
