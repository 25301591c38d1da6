"""The `threadcrew` command, with the lease and the mark that the harness chose."""

import os

from threadcrew.cli import main
from threadcrew.engine import slots
from threadcrew.sandbox.bubblewrap import probe

if __name__ == "__main__":
    slots.LEASE_SECONDS = float(os.environ["LEASE_SECONDS"])
    probe.HELPER_ENVIRONMENT["MARK"] = os.environ["MARK"]
    main()
