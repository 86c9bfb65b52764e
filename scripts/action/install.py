"""Installs ngplan's wheel into a folder of its own."""

import html
import re
import subprocess
import sys
from pathlib import Path

from github import GitHub

MANIFEST = Path(__file__).resolve().parents[2] / "Cargo.toml"


def own_version() -> str:
    return re.findall(r'^version = "(.+)"$', MANIFEST.read_text(encoding="utf-8"), re.MULTILINE)[0]


def released_wheels(github: GitHub, repository: str, folder: Path) -> list[str]:
    """Gives pip's arguments. pip chooses the platform's wheel from a page of links."""
    version = own_version()
    assets = github.call("GET", f"/repos/{repository}/releases/tags/v{version}")["assets"]
    urls = [asset["browser_download_url"] for asset in assets if asset["name"].endswith(".whl")]
    page = folder / "wheels.html"
    page.write_text("<!DOCTYPE html>" + "".join(f'<a href="{html.escape(url)}">wheel</a>' for url in urls))
    return ["--find-links", str(page), f"ngplan=={version}"]


def install(wanted: list[str], folder: Path) -> Path:
    """No index is asked, so a stranger's package of the same name cannot be installed."""
    # Without -I, Python would run a `pip.py` from the pull request, with the job's credentials.
    pip = [sys.executable, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-index"]
    subprocess.run([*pip, "--target", str(folder), *wanted], check=True)
    return folder / "bin" / "ngplan"
