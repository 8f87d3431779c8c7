"""Tells a build where the C++ library is."""

import argparse
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m usmarray", description=__doc__)
    choice = parser.add_mutually_exclusive_group(required=True)
    for flag, folder, text in [
        ("--cmake-dir", "lib/cmake/usmarray", "the folder for find_package(usmarray)"),
        ("--include-dir", "include", "the folder of the headers"),
        ("--library-dir", "lib", "the folder of libusmarray.so"),
    ]:
        choice.add_argument(flag, dest="folder", action="store_const", const=folder, help=text)
    print(_PACKAGE / parser.parse_args().folder)
