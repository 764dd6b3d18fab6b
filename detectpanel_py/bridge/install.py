"""Install an rpy2 that is compatible with this machine's R: `python -m detectpanel_py.bridge.install`."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

INSTALL_COMMAND = shlex.join([sys.executable, "-m", "detectpanel_py.bridge.install"])
R_NOT_FOUND_MESSAGE = (
    "R was not found. Install it (on Debian or Ubuntu: sudo apt-get install r-base-dev), "
    "or set R_HOME to its directory."
)
# With an older R, the latest rpy2-rinterface builds and then fails at import.
_MIN_R_VERSION_FOR_LATEST_RPY2 = (4, 5)


def find_rscript() -> str | None:
    """Return the `Rscript` of the R that rpy2 will use: that under R_HOME, or else that on the PATH."""
    r_home = os.environ.get("R_HOME")
    return shutil.which("Rscript", path=Path(r_home, "bin") if r_home else None)


def get_rpy2_requirements(r_version: tuple[int, ...]) -> list[str]:
    """Return the pip requirements for this version of R."""
    if r_version >= _MIN_R_VERSION_FOR_LATEST_RPY2:
        return ["rpy2>=3.6.6"]
    return ["rpy2==3.6.6", "rpy2-rinterface==3.6.5"]


def _query_r_version(rscript: str) -> tuple[int, ...]:
    output = subprocess.check_output([rscript, "--vanilla", "-e", "cat(unlist(getRversion()))"], text=True)
    return tuple(int(number) for number in output.split())


def main() -> int:
    """Replace this environment's rpy2 with one that is built against the installed R."""
    rscript = find_rscript()
    if rscript is None:
        sys.exit(R_NOT_FOUND_MESSAGE)
    requirements = get_rpy2_requirements(_query_r_version(rscript))
    pip = [sys.executable, "-m", "pip"]
    if subprocess.run([*pip, "--version"], capture_output=True).returncode:
        subprocess.run([sys.executable, "-m", "ensurepip"], check=True)  # uv's environments lack pip.
    # A build that is installed or cached may have been made against another R.
    subprocess.run([*pip, "uninstall", "--yes", "rpy2-rinterface"], capture_output=True)
    if subprocess.run([*pip, "install", "--no-cache-dir", *requirements]).returncode:
        sys.exit(
            "rpy2 did not build. It needs a C compiler and R's headers "
            "(on Debian or Ubuntu: sudo apt-get install r-base-dev python3-dev)."
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
