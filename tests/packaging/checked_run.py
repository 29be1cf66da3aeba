"""Runs a step of a build, and shows the end of its output if it fails."""

import subprocess


def run(*command, **keywords):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1500, **keywords)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout
