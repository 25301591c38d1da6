"""The `threadcrew` command, with the light model client and the lease that the harness chose."""

import os

from tests.scale.faults.model import LoopbackModel
from threadcrew.cli import main
from threadcrew.runtime import internals, places
from threadcrew.sandbox.bubblewrap import probe

if __name__ == "__main__":
    internals.open_model = lambda *_: LoopbackModel(int(os.environ["MODEL_PORT"]))
    places.LEASE_SECONDS = float(os.environ["LEASE_SECONDS"])
    probe.HELPER_ENVIRONMENT["MARK"] = os.environ["MARK"]
    main()
