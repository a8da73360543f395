"""Runs the benchmarks: every module here that has a `main`, or those named."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

SUITES = sorted(
    path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if "def main(" in path.read_text()
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
chosen = parser.parse_args().suites or SUITES
if unknown := set(chosen) - set(SUITES):
    parser.error(f"no such suite: {', '.join(sorted(unknown))}")

# Peers get their best BLAS kernels, and each suite a process of its own.
environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode, as the peers do.
for suite in chosen:
    print(f"\n## {suite}\n", flush=True)
    command = [sys.executable, "-c", f"from benchmarks.{suite} import main; main()"]
    subprocess.run(command, env=environment, check=True)
