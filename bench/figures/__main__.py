"""Prints the share of invented figures caught, and of sound ones wrongly marked."""

import sys

from bench.figures import PARTS, score

TARGET_CAUGHT = 0.95
TARGET_WRONGLY_MARKED = 0.02


def report(title, scores):
    caught, invented = sum(s.caught for s in scores), sum(s.invented for s in scores)
    marked, sound = sum(len(s.wrongly_marked) for s in scores), sum(s.sound for s in scores)
    print(title)
    print(f"  invented figures caught: {caught} of {invented} ({caught / invented:.1%})")
    print(f"  sound figures wrongly marked: {marked} of {sound} ({marked / sound:.1%})")
    return caught / invented >= TARGET_CAUGHT and marked / sound < TARGET_WRONGLY_MARKED


def main():
    scores = {part: score(part) for part in PARTS}
    for part, result in scores.items():
        report(part, [result])
        for figure in result.missed:
            print(f"    missed {figure}")
        for figure in result.wrongly_marked:
            print(f"    marked {figure}")
    return 0 if report("all", scores.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
