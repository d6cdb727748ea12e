"""For launchers that take a module, such as `accelerate launch -m deadpan.training`."""

import sys

from deadpan.training.cli import main

if __name__ == "__main__":
    sys.exit(main())
