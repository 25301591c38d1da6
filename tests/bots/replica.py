"""The `threadcrew` command, with a scripted model and short leases."""

from tests.bots.office import square_it
from threadcrew.cli import main
from threadcrew.runtime import internals, places
from threadcrew.testing import ScriptedModel

if __name__ == "__main__":
    internals.open_model = lambda *_: ScriptedModel(*[square_it] * 100)
    places.LEASE_SECONDS = 3
    main()
