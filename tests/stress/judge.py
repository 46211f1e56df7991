"""Solve one random problem through the public interface, and compare with brute force."""

import json
import signal
import traceback
from fractions import Fraction

import numpy as np

import problems
from problems.errors import InputError
from tests.stress import generate, reference

FAULTS = ("wrong", "failed its check", "traceback", "hang")


class Hang(BaseException):
    pass


def _raise_hang(*_):
    raise Hang


def _same_thresholds(result, found):
    claimed = np.array(result["value"], float)
    floor = 1e-40 * np.abs(claimed).max(initial=0)  # bisection never reaches an exact 0
    slack = floor + np.broadcast_to(result.get("uncertainty") or 0, claimed.shape)
    if len(claimed) > len(found):
        # Brute force sees one threshold where a sliver is thinner than 1e-20 of its place.
        found, apart = np.unique(found), np.diff(claimed, prepend=-np.inf) > 0
        claimed, slack = claimed[apart], slack[apart]
    return len(claimed) == len(found) and np.allclose(claimed, found, 1e-9, slack)


def differences(case, results):
    claimed = np.array(results["confusion"]["value"], float)
    own = np.array(results["confusion"].get("uncertainty") or 0, float)
    own = np.nan_to_num(own)
    thresholds = results.get("thresholds", {}).get("value", [])
    if "likelihood_threshold" in results:
        # The test lies between those just below and just above its level, and meets its condition.
        level = Fraction(min(float(results["likelihood_threshold"]["value"]), 1e300))
        reach = level / 10**9 + Fraction(results["likelihood_threshold"].get("uncertainty") or 0)
        low = reference.solve(case, level - reach, thresholds) if level - reach > 1e-300 else None
        high = reference.solve(case, max(level + reach, Fraction(1, 10**300)), thresholds)
        if (claimed[1] < high.confusion[1] - high.tolerance[1] - own.max()).any():
            yield f"confusion {claimed} is below {high.confusion}"
        if low and (claimed[1] > low.confusion[1] + low.tolerance[1] + own.max()).any():
            yield f"confusion {claimed} is above {low.confusion}"
        target = float(case.false_alarm or claimed[0, 1])
        # Once every case is detected, further false alarms buy nothing.
        spare = case.false_alarm and claimed[0, 1] == 0 and claimed[1, 0] < target
        if abs(claimed[1, 0] - target) > 1e-9 * target + 2 * own.max() and not spare:
            yield f"false-alarm rate {claimed[1, 0]}, not {target}"
    else:
        found = reference.solve(case, None, thresholds)
        if (np.abs(claimed - found.confusion) > found.tolerance + own).any():
            yield f"confusion {claimed}, not {found.confusion} ± {found.tolerance}"
        if found.thresholds is not None and not _same_thresholds(results["thresholds"], found.thresholds):
            yield f"thresholds {thresholds}, not {found.thresholds}"
    k, priors = len(case.classes), np.array(case.priors, float)
    risks = (np.array(case.costs, float) * claimed).sum(0)
    totals = {"error": ((1 - np.eye(k)) * claimed[:k]).sum(0) @ priors, "risk": risks @ priors}
    for name, total in totals.items():
        if abs(results[name]["value"] - total) > 1e-9 * total + 6 * k * own.max() + 1e-300:
            yield f"{name} {results[name]['value']}, not {total}"


def judge(seed, seconds=30):
    """The verdict, and what led to it. The limit is on processor time, so a busy machine makes no hang."""
    case = generate.case(seed)
    signal.signal(signal.SIGVTALRM, _raise_hang)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        solution = problems.solve(case.problem())
        results = json.loads(json.dumps(solution.json(), allow_nan=False))["results"]
        str(solution)
    except InputError as refusal:
        return "refused", str(refusal)
    except Hang:
        return "hang", traceback.format_exc(-6)
    except Exception:
        return "traceback", traceback.format_exc(-4)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    if faults := list(differences(case, results)):
        return "wrong", "; ".join(faults)
    if failed := [check for name in results for check in solution[name].checks if not check.passed]:
        return "failed its check", str(failed[0])
    if unconfirmed := {name: result.get("unconfirmed") for name, result in results.items() if not result["verified"]}:
        return "labelled unverified", str(unconfirmed)
    return "verified", ""
