"""Runs the checks whose names contain any of the given words, or all of them. Start it through .ci/tools."""

import signal
import sys
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import conformance
import deployments
from simulator import Simulator, simulator

# The CDK spends much of its time asleep between polls, so this is more than there are cores.
AT_ONCE = 4


def passes(check: Callable[[Simulator], None]) -> bool:
    started = time.monotonic()
    try:
        with simulator() as sim:
            check(sim)
    except Exception:
        print(f"FAILED {check.__name__}\n{traceback.format_exc()}", flush=True)
        return False
    print(f"ok {check.__name__} ({time.monotonic() - started:.0f} s)", flush=True)
    return True


def main(words: list[str]) -> int:
    # A background job starts with SIGINT ignored, and the script that a check interrupts would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    checks = conformance.CHECKS + deployments.CHECKS
    if words:
        checks = [check for check in checks if any(word in check.__name__ for word in words)]
    if not checks:
        sys.exit(f"error: no check has any of {words} in its name")
    with ThreadPoolExecutor(AT_ONCE) as pool:
        passed = sum(pool.map(passes, checks))
    print(f"tools: {passed} of {len(checks)} checks passed")
    return 0 if passed == len(checks) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
