"""What installing and importing the package brings with it."""

import subprocess
import sys
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tools.paths import ROOT


def test_importing_gpcore_loads_no_plotting_or_widgets():
    script = "import sys, gpcore; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "gpcore.linalg" in loaded
    assert loaded & {"pandas", "matplotlib", "ipywidgets", "anywidget", "IPython"} == set()


def test_requirements_pin_every_stated_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if line.startswith("-") or "/" in line] == ["-e ."]
    pins = dict(line.split(" ;")[0].split("==") for line in lines if "==" in line)
    for wanted in map(Requirement, project["dependencies"] + extras["book"] + extras["test"]):
        pin = pins.get(canonicalize_name(wanted.name))
        assert pin and pin in wanted.specifier, f"{wanted} is not pinned: run `make requirements`"
