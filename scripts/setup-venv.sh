#!/bin/sh
# Brings .venv/ up to date, on the Python version that .python-version names. PYTHON overrides the search.
set -eu

version=$(tr -d '[:space:]' <.python-version)

is_required_version() {
    [ "$("$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)" = "$version" ]
}

list_candidates() {
    if [ -n "${PYTHON:-}" ]; then
        echo "$PYTHON"
        return
    fi
    # Every PATH entry, because a version manager's shim can hide a working interpreter.
    for name in "python$version" python3 python; do
        echo "$PATH" | tr ':' '\n' | sed "s|\$|/$name|"
    done
    # Interpreters that uv or pyenv installed, but did not put on the PATH.
    uv python find --no-project --system "$version" 2>/dev/null || true
    PYENV_VERSION=$version pyenv which "python$version" 2>/dev/null || true
}

find_interpreter() {
    list_candidates | while IFS= read -r candidate; do
        if is_required_version "$candidate" </dev/null; then
            echo "$candidate"
            break
        fi
    done
}

if ! is_required_version .venv/bin/python || ! [ -x .venv/bin/pip ]; then
    interpreter=$(find_interpreter)
    if [ -z "$interpreter" ]; then
        echo "twinexp needs Python $version${PYTHON:+, which $PYTHON is not}: install it with" \
            "\`uv python install $version\` or from https://www.python.org/downloads/, then run make again." >&2
        exit 1
    fi
    echo "Creating .venv with $interpreter" >&2
    "$interpreter" -m venv --clear .venv
fi

# The directory is part of the stamp, since an editable install points to it.
stamp=$({ pwd && cat pyproject.toml constraints.txt; } | cksum)
if [ "$(cat .venv/ready 2>/dev/null)" != "$stamp" ]; then
    echo "Installing twinexp and its dependencies into .venv" >&2
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --only-binary :all: \
        -c constraints.txt -e ".[dev]"
    echo "$stamp" >.venv/ready
fi
