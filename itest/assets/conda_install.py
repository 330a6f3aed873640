"""Installs conda-forge packages into a folder: conda_install.py FOLDER PACKAGE..."""

import asyncio
import sys
from pathlib import Path

import rattler


async def main(folder: Path, packages: list[str]) -> None:
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=system)
    await rattler.install(records, folder, show_progress=False)


asyncio.run(main(Path(sys.argv[1]), sys.argv[2:]))
