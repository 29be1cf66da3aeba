"""scripts/setup, with stand-ins for the programs that would change the machine."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not Path("/usr/lib/llvm-22/lib/libLLVMCore.a").exists(), reason="it needs Debian's LLVM"
)


@pytest.fixture
def set_up(source_dir, tmp_path):
    def run(user, sudo, *flags):
        log = tmp_path / "log"
        log.touch()
        scripts = shutil.copytree(source_dir / "scripts", tmp_path / "checkout/scripts")
        (scripts.parent / "build").mkdir()
        (scripts / "toolchain").write_text(f"#!/bin/sh\necho toolchain >>{log}\n")
        with open(scripts / "deps/install.sh", "a") as installers:
            installers.write("install_from_conda_forge() { :; }\n")
        stand_ins = {
            "id": f"echo {user}",
            "dpkg-query": 'case "$*" in *libcli11-dev) exit 1 ;; esac; echo installed',
            "sudo": f'echo sudo >>{log}; [ $1 = -n ] || exec "$@"' if sudo else "exit 1",
            "apt-get": f'echo apt-get "$@" >>{log}',
            "cmake": f"echo cmake $3 >>{log}",
        }
        for name, script in stand_ins.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        command = [scripts / "setup", *flags]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
        return done, log.read_text().splitlines()

    return run


@pytest.mark.parametrize("user", [0, 1000])
def test_installs_only_what_is_missing_then_configures(set_up, user):
    done, calls = set_up(user, sudo=True)
    assert done.returncode == 0 and ("sudo" in calls) == (user != 0)
    assert calls[-2].endswith("=300 libcli11-dev") and calls[-1] == "cmake default"


def test_takes_the_portable_toolchain_when_it_may_not_install(set_up):
    done, calls = set_up(1000, False)
    assert (done.returncode, calls) == (0, ["toolchain", "cmake portable"])


def test_prints_the_line_to_run_when_only_debian_will_do(set_up):
    done, calls = set_up(1000, False, "--lint")
    assert (done.returncode, calls) == (1, [])
    assert "apt-get install -y --no-install-recommends libcli11-dev\n" in done.stderr
