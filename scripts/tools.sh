# shellcheck shell=bash
# Checkers and peers that Debian lacks, installed once into build/tools.

TOOLS=$PWD/build/tools

install_python_tools() {
  cmp -s scripts/requirements.txt "$TOOLS/python/requirements.txt" && return
  /usr/bin/python3 -m venv --system-site-packages "$TOOLS/python"
  "$TOOLS/python/bin/pip" install --quiet --requirement scripts/requirements.txt
  cp scripts/requirements.txt "$TOOLS/python/"
}

install_buf() {
  export PATH=$PATH:$TOOLS/conda/bin
  command -v buf >/dev/null && return
  command -v micromamba >/dev/null || {
    echo "Install buf, or micromamba so that this script can." >&2
    return 1
  }
  micromamba create --quiet --yes --prefix "$TOOLS/conda" --channel conda-forge buf=1.66.0
}
