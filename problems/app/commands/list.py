"""`derive list`: the built-in problems and theorems."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict

from problems.catalogue.index import DIFFICULTIES, TOPICS, entries
from problems.proofs.library import titles

EXAMPLE = "derive list --topic risk --difficulty easy"


def add_filters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--topic", action="append", default=[], help=f"one of {', '.join(TOPICS)}; repeat it for any of several"
    )
    parser.add_argument("--difficulty", action="append", default=[], metavar="LEVEL", help=", ".join(DIFFICULTIES))


def configure(parser: argparse.ArgumentParser) -> None:
    add_filters(parser)
    parser.add_argument("--topics", action="store_true", help="list the topics, with the number of problems in each")
    parser.add_argument("--json", action="store_true", help="print the names, and each problem's tags, as JSON")


def run(arguments: argparse.Namespace) -> int:
    chosen = entries(arguments.topic, arguments.difficulty)
    filtered = arguments.topic or arguments.difficulty
    theorems = {} if filtered and "proofs" not in arguments.topic else titles()
    if arguments.json:
        names = {"problems": [entry.name for entry in chosen], "theorems": list(theorems)}
        print(json.dumps({**names, "details": [asdict(entry) for entry in chosen]}, ensure_ascii=False))
        return 0
    if arguments.topics:
        for topic, title in TOPICS.items():
            print(f"{topic:18} {sum(topic in entry.topics for entry in chosen):3}  {title}")
        return 0
    width = max(map(len, [*(entry.name for entry in chosen), *theorems]), default=0)
    heading = ""
    for entry in chosen:
        if not filtered and heading != TOPICS[entry.topics[0]]:
            print("\n" * bool(heading) + f"{TOPICS[entry.topics[0]]} ({entry.topics[0]})")
            heading = TOPICS[entry.topics[0]]
        print(f"  {entry.name:{width}}  {entry.difficulty:6} {'*' if entry.varies else ' '} {entry.title}")
    if not chosen:
        print("No problem has both that topic and that difficulty.")
    if any(entry.varies for entry in chosen):
        print("\n* has variants, for `derive exam`")
    if theorems:
        print("\nTheorems, for `derive prove`")
        print(*(f"  {name:{width}}  {title}" for name, title in theorems.items()), sep="\n")
    return 0
