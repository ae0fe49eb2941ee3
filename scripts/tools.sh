# shellcheck shell=bash
# Checkers and peers that Debian lacks, installed once into build/tools.

TOOLS=$PWD/build/tools

install_python_tools() {
  cmp -s scripts/requirements.txt "$TOOLS/python/requirements.txt" && return
  /usr/bin/python3 -m venv --system-site-packages "$TOOLS/python"
  "$TOOLS/python/bin/pip" install --quiet --no-compile --requirement scripts/requirements.txt
  cp scripts/requirements.txt "$TOOLS/python/"
}

# conda_create PREFIX PACKAGE...
conda_create() {
  command -v micromamba >/dev/null || {
    echo "Install micromamba, so that this script can install ${*:2}." >&2
    return 1
  }
  rm -rf "$1" # What an interrupted run left.
  micromamba create --quiet --yes --prefix "$1" --channel conda-forge "${@:2}"
}

# install_program NAME VERSION puts it on the PATH, unless it is there.
install_program() {
  export PATH=$PATH:$TOOLS/bin
  command -v "$1" >/dev/null && return
  conda_create "$TOOLS/$1" "$1=$2"
  mkdir -p "$TOOLS/bin"
  ln -sf "../$1/bin/$1" "$TOOLS/bin/"
}

install_buf() { install_program buf 1.66.0; }

# NVIDIA's wheel needs a newer C library than Debian 12's, so it runs on conda-forge's.
install_perf_analyzer() {
  export PATH=$PATH:$TOOLS/bin
  command -v perf_analyzer >/dev/null && return
  local home=$TOOLS/perf_analyzer
  local libc=$home/x86_64-conda-linux-gnu/sysroot/lib64
  conda_create "$home" sysroot_linux-64=2.39 'libstdcxx>=14'
  "$TOOLS/python/bin/pip" install --quiet --no-deps --only-binary :all: \
    --platform manylinux_2_38_x86_64 --target "$home/wheel" perf-analyzer==2.60.0
  mkdir -p "$TOOLS/bin"
  printf '#!/usr/bin/env bash\nexec %q --library-path %q %q "$@"\n' \
    "$libc/ld-linux-x86-64.so.2" "$libc:$home/lib:/usr/lib/x86_64-linux-gnu" \
    "$home/wheel/perf_analyzer/bin/perf_analyzer" >"$TOOLS/bin/perf_analyzer"
  chmod +x "$TOOLS/bin/perf_analyzer"
}
