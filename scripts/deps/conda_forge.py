"""Installs packages of conda-forge. Usage: PREFIX [--no-deps] NAME=VERSION..."""

import asyncio
import os
import sys

import rattler


async def main(prefix: str, *packages: str) -> None:
    if packages[0] == "--no-deps":
        records = []
        for package in packages[1:]:
            gateway = rattler.Gateway()
            found = await gateway.query(["conda-forge"], ["linux-64"], [package], recursive=False)
            name = package.partition("=")[0]
            named = [it for channel in found for it in channel if it.name.normalized == name]
            records.append(max(named, key=lambda it: it.build_number))
    else:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


asyncio.run(main(*sys.argv[1:]))
os._exit(0)  # rattler's threads can abort an interpreter that is ending
