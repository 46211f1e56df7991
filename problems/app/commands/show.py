"""`derive show`: a built-in problem's file."""

from __future__ import annotations

import argparse

from problems.catalogue.index import known_name
from problems.errors import InputError
from problems.proofs.library import names
from problems.read.source import CATALOGUE

EXAMPLE = "derive show exercise-2 > mine.toml"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a problem from `derive list`")


def run(arguments: argparse.Namespace) -> int:
    if arguments.name.lower() in names():
        raise InputError(f"{arguments.name}: this is a theorem, which has no file; use `derive prove {arguments.name}`")
    print((CATALOGUE / f"{known_name(arguments.name)}.toml").read_text(encoding="utf-8"), end="")
    return 0
