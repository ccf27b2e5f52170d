import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_what_cmake_installs_detects_and_tracks_with_only_slicer_s_packages(tmp_path):
    run("cmake", "-S", ROOT, "-B", tmp_path / "build", f"-DSlicer_DIR={HERE / 'SlicerStandIn'}")
    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path)
    assert "py_NeedleDetection" in run("ctest", "--test-dir", tmp_path / "build", "--show-only")
    folder = tmp_path / "qt-scripted-modules"
    # Slicer takes every .py file here for a module, and another extension may have a `Logic` package.
    assert [path.name for path in folder.glob("*.py")] == ["NeedleDetection.py"]
    assert not (folder / "Logic" / "__init__.py").exists()
    package_data = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-data"]
    for pattern in set(package_data["needle_detection"]) - {"py.typed"}:
        assert any((folder / "Logic" / "needle_detection").glob(pattern)), pattern

    output = run(sys.executable, HERE / "run_installed.py", folder / "NeedleDetection.py")
    assert "at start: needle_detection needle_detection.panel needle_detection.panel.sample_data\n" in output


def test_the_three_descriptions_agree_on_one_address_and_their_pictures_exist():
    entry = json.loads((ROOT / "NeedleDetection.json").read_text())
    cmake = dict(re.findall(r'set\(EXTENSION_(\w+) "(.*)"\)', (ROOT / "CMakeLists.txt").read_text()))
    s4ext = dict(re.findall(r"^(\w+) (.*)$", (ROOT / "NeedleDetection.s4ext").read_text(), re.MULTILINE))
    assert {name: s4ext[name.lower()] for name in cmake} == cmake
    assert entry["scm_url"] == s4ext["scmurl"] == cmake["HOMEPAGE"] + ".git"
    assert entry["category"] == cmake["CATEGORY"]
    files = f"{cmake['HOMEPAGE'].replace('github.com', 'raw.githubusercontent.com')}/{entry['scm_revision']}/"
    for address in (cmake["ICONURL"], *cmake["SCREENSHOTURLS"].split()):
        assert (ROOT / address.removeprefix(files)).is_file(), address
