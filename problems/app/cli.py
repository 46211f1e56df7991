"""The `derive` command. Only the module of the command that runs is imported, to keep the start short."""

from __future__ import annotations

import argparse
import io
import os
import sys
from importlib import import_module

from problems.errors import InputError

COMMANDS = {
    "solve": "write the worked solution of a problem",
    "check": "judge answers, and name the mistakes",
    "prove": "write a machine-checked proof, or check a chain of your own",
    "list": "list the built-in problems and theorems",
    "show": "print a built-in problem's file, to copy and edit",
    "verify": "re-verify the built-in problems against their stored answers",
    "manual": "write problems as a solutions manual or an exercise sheet",
    "fit": "fit a classifier to a labelled table",
    "simulate": "draw a labelled table from a problem",
    "sample-size": "show how a fitted rule improves as the sample grows",
    "cluster": "find clusters in a table",
    "exam": "draw exam variants with their keys",
    "grade": "mark a class sheet",
    "explore": "open the interactive page",
}


def main(words: list[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = argparse.ArgumentParser(
        prog="derive",
        description="Worked solutions in Bayes decision theory: exact, step by step, and checked numerically.",
        epilog="example: derive solve pulse -o pulse.pdf",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if words[:1] == [name]:
            module = import_module(f"problems.app.commands.{name.replace('-', '_')}")
            command.epilog = f"example:\n  {module.EXAMPLE}"
            command.set_defaults(run=module.run)
            module.configure(command)
    arguments = parser.parse_args(words)
    try:
        status = int(arguments.run(arguments))
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # a pager was closed; keep Python from complaining as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        print(f"derive: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("derive: interrupted", file=sys.stderr)
        return 130
