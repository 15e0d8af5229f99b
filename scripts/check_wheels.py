"""Checks that every package has a wheel for 64-bit Raspberry Pi OS, so that nothing is compiled there.

It asks the package index, and installs nothing. `make wheels` runs it.
"""

import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PROJECT = Path(__file__).parent.parent / "pyproject.toml"
# Each release has this Python, and this minor version of glibc 2.
RELEASES = {"Bookworm": ("3.11", 36), "Trixie": ("3.13", 41)}
OLDEST_GLIBC = 17


def wheels_for(requirements: list[str], python: str, glibc: int, *options: str) -> list[dict]:
    """Gives the metadata of each wheel that pip would take. If one is missing, pip says so and this exits."""
    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(OLDEST_GLIBC, glibc + 1))]
    with tempfile.TemporaryDirectory() as target:
        command = [sys.executable, "-m", "pip", "install", "--dry-run", "--quiet", "--report", "-"]
        command += ["--target", target, "--only-binary", ":all:", "--python-version", python, *options]
        command += [f"--platform={tag}_aarch64" for tag in tags]
        done = subprocess.run([*command, *requirements], stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    return [wheel["metadata"] for wheel in json.loads(done.stdout)["install"]]


def main() -> None:
    requirements = tomllib.loads(PROJECT.read_text())["project"]["dependencies"]
    others = [one for one in requirements if not one.startswith("torch")]
    for release, (python, glibc) in RELEASES.items():
        # PyPI's PyTorch asks for CUDA's libraries on Linux. The CPU build that `make setup` takes does not.
        (torch,) = wheels_for(["torch==2.13.0"], python, glibc, "--no-deps")
        of_torch = [one for one in torch["requires_dist"] if ";" not in one]
        wheels = wheels_for([*others, *of_torch], python, glibc)
        print(f"{release}, Python {python}: all {len(wheels) + 1} packages have a wheel")


if __name__ == "__main__":
    main()
