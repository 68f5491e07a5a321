"""The full fault run: `python -m benchmarks.faults [SEED]`."""

import sys
import tempfile
from pathlib import Path

from stilltrue.settings import Settings
from tests.support.faults import run_with_faults


def main():
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    with tempfile.TemporaryDirectory() as folder:
        broken, tally = run_with_faults(
            Path(folder), jobs=500, rounds=4, seed=seed, lease_seconds=Settings.lease_seconds
        )
    print(f"seed {seed}: " + ", ".join(f"{name.replace('_', ' ')} {count}" for name, count in tally.items()))
    print(f"broken promises: {len(broken)} (target: 0)", *broken, sep="\n")
    sys.exit(bool(broken))


if __name__ == "__main__":
    main()
