"""`python -m qg_root.run CONFIG`, which is `qg-root run CONFIG`."""

import sys

from qg_root.cli import main

if __name__ == "__main__":
    sys.exit(main(["run", *sys.argv[1:]]))
