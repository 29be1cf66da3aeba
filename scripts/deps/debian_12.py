"""Unpacks packages of Debian 12 into a folder, on any system. Usage: FOLDER NAME...

It takes no dependencies, and needs `ar`. The variable DEBIAN_MIRROR may name a mirror of Debian,
beside which lies that of its security updates.
"""

import hashlib
import io
import lzma
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from packageurl.contrib.purl2url import get_download_url


def mirror() -> str:
    any_package: str = get_download_url("pkg:deb/debian/base-files@12?arch=amd64")
    return os.environ.get("DEBIAN_MIRROR", any_package.partition("/pool/")[0]).rstrip("/")


def download(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=60) as answer:
            return bytes(answer.read())
    except OSError as error:
        sys.exit(f"cannot download {url}: {error}")


def find_packages(names: list[str]) -> dict[str, tuple[str, str]]:
    """The address and the SHA-256 of each. A security update wins."""
    found = {}
    for suffix in ["", "-security"]:
        archive = mirror() + suffix
        index = download(f"{archive}/dists/bookworm{suffix}/main/binary-amd64/Packages.xz")
        for entry in lzma.decompress(index).decode().split("\n\n"):
            name = entry.partition("\n")[0].removeprefix("Package: ")
            if name in names:
                fields = dict(re.findall(r"^(\w+): (.*)", entry, re.MULTILINE))
                found[name] = f"{archive}/{fields['Filename']}", fields["SHA256"]
    if missing := set(names) - set(found):
        sys.exit(f"Debian 12 has no {', '.join(sorted(missing))}")
    return found


def contents_of(url: str, checksum: str) -> bytes:
    package = download(url)
    if hashlib.sha256(package).hexdigest() != checksum:
        sys.exit(f"{url} is damaged: its checksum is wrong")
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(package)
        return lzma.decompress(subprocess.check_output(["ar", "p", file.name, "data.tar.xz"]))


def main(folder: str, *names: str) -> None:
    with ThreadPoolExecutor(4) as pool:
        for data in pool.map(lambda it: contents_of(*it), find_packages(list(names)).values()):
            with tarfile.open(fileobj=io.BytesIO(data)) as contents:
                contents.extractall(folder, filter="tar")


main(*sys.argv[1:])
