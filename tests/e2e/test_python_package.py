"""The Python package as users get it: installed with pip, far from the checkout."""

import shutil
import sys

import pytest
from harness import ROOT, SAMPLES, run
from peers import need_package, need_program, output_of

PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"]
USE = """
import sys, inkling, numpy as np
tiles = np.fromfile(sys.argv[2], np.uint8, offset=16).reshape(-1, 784)
print(inkling.__file__, inkling.__version__, inkling.Client(sys.argv[1]).recognize(tiles).digits)
"""


def from_wheel(source, folder):
    output_of(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, source / "clients/python")
    [wheel] = folder.glob("inkling-*-py3-none-any.whl")
    return wheel


def from_git(source, folder):
    git = [need_program("git"), "-C", source, "-c", "user.name=x", "-c", "user.email=x@example.com"]
    for command in ["init", "add .", "commit --message=all"]:
        output_of(*git, *command.split())
    return f"git+{source.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("requirement", [from_wheel, from_git])
def test_it_installs_and_works(serve, real_models, tmp_path, requirement):
    need_package("hatchling")
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "clients/python", source / "clients/python")
    output_of(*PIP, "install", *OFFLINE, "--target", site, requirement(source, tmp_path))
    shutil.rmtree(source)

    address = serve("--models", real_models).address
    printed = output_of(sys.executable, "-c", USE, address, SAMPLES, cwd=site)
    version = run("inkling-server", "--version").stdout.split()[1].decode()
    assert printed == f"{site}/inkling/__init__.py {version} [0 1 2 3 4 5 6 7 8 9]\n"
    assert (site / "inkling/py.typed").exists()
