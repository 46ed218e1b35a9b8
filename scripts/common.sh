# Sourced by the other scripts, which then run from the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
unset PYTHONDONTWRITEBYTECODE  # or each of the tests' many processes would compile the package again

install_debian_packages() {
    local sudo=()
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    command -v apt-get >/dev/null || { echo "Please install: $*" >&2; exit 1; }
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
        install -y -qq --no-install-recommends "$@" >/dev/null
}

# need PACKAGE=PROGRAM...: install the Debian packages whose programs are missing. A program may be a path with a *.
need() {
    local pair missing=()
    for pair in "$@"; do
        command -v "${pair#*=}" >/dev/null || compgen -G "/${pair#*=}" >/dev/null || missing+=("${pair%%=*}")
    done
    [ ${#missing[@]} = 0 ] || install_debian_packages "${missing[@]}"
}

find_python() {
    local python
    for python in ${PYTHON:-python3 python3.13 python3.12 python3.11 python}; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    echo "syndscrapy needs Python 3.11 or later. Install it, or name it in \$PYTHON." >&2
    return 1
}

# make_environment DIRECTORY PIP_ARGUMENT...: create it if need be, install into it, and put it first on PATH.
make_environment() {
    local directory=$1 python
    shift
    if ! "$directory/bin/python" -m pip --version >/dev/null 2>&1; then
        python=$(find_python)
        "$python" -c 'import ensurepip' 2>/dev/null || install_debian_packages python3-venv
        "$python" -m venv --clear "$directory"
    fi
    echo "Installing into $directory ..." >&2
    # Python compiles modules as it imports them, and most of these never are.
    "$directory/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile "$@"
    PATH="$(cd "$directory/bin" && pwd):$PATH"
}
