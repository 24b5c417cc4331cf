# Sourced by the other scripts.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs what packages.txt lists for a job, if any of it is missing.
install_packages() {
  local wanted missing=() as_root=()
  wanted=$(awk -v job="$1" '$1 == "build" || $1 == job { $1 = ""; print }' "$root/scripts/packages.txt")
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so install the equivalents of these yourself:$wanted" >&2
    return
  fi
  for package in $wanted; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

# Installs those packages from PyPI into build/python, in the versions of python-versions.txt.
python_tools() {
  [[ -x $root/build/python/bin/pip ]] || python3 -m venv "$root/build/python"
  "$root/build/python/bin/pip" install --quiet --disable-pip-version-check -c "$root/scripts/python-versions.txt" "$@" >&2
}

# configure FOLDER OPTION...
configure() {
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S "$root" -B "$1" --log-level=WARNING "${@:2}" >&2
}

# Configures build/ with the given options and those of YOKE_CMAKE_OPTIONS, and builds it.
build() {
  local further
  read -ra further <<<"${YOKE_CMAKE_OPTIONS:-}"
  configure "$root/build" "$@" "${further[@]}"
  cmake --build "$root/build" --parallel "$(nproc)" >&2
}
