"""Lists the devices and checks each; or, with an option, tells a build where the C++ library is."""

import argparse
import sys
from pathlib import Path

from ._diagnosis import report

_PACKAGE = Path(__file__).resolve().parent

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m usmarray", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    for flag, folder, text in [
        ("--cmake-dir", "lib/cmake/usmarray", "the folder for find_package(usmarray)"),
        ("--include-dir", "include", "the folder of the headers"),
        ("--library-dir", "lib", "the folder of libusmarray.so"),
    ]:
        choice.add_argument(flag, dest="folder", action="store_const", const=folder, help=text)
    if folder := parser.parse_args().folder:
        print(_PACKAGE / folder)
    else:
        sys.exit(0 if report() else 1)
