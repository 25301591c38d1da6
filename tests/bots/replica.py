"""The `threadcrew` command, with a scripted model and short leases."""

from tests.bots.office import square_it
from threadcrew.cli import main
from threadcrew.crew import internals
from threadcrew.engine import slots
from threadcrew.testing import ScriptedModel

if __name__ == "__main__":
    internals.open_model = lambda *_: ScriptedModel(*[square_it] * 100)
    slots.LEASE_SECONDS = 3
    main()
