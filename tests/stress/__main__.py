"""python -m tests.stress N [--first SEED]: solve N random problems and compare each with brute force."""

import argparse
import collections
import contextlib
import json

from tqdm import tqdm

from tests.stress import generate
from tests.stress.judge import FAULTS, judge

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("count", type=int)
parser.add_argument("--first", type=int, default=0, help="the first problem's seed")
arguments = parser.parse_args()

verdicts = collections.Counter()
with contextlib.suppress(KeyboardInterrupt):  # a long run that is stopped still gives its counts
    for seed in tqdm(range(arguments.first, arguments.first + arguments.count), disable=None):
        verdict, reason = judge(seed)
        verdicts[verdict] += 1
        if verdict != "verified":
            case = generate.case(seed)
            print(f"seed {seed} ({case.kind}): {verdict}: {reason}\n    {json.dumps(case.problem())}", flush=True)
for verdict, count in verdicts.most_common():
    print(f"{verdict}: {count} ({count / verdicts.total():.1%})")
raise SystemExit(any(verdicts[fault] for fault in FAULTS))
