"""The `deadpan` command. Heavy imports wait until a command needs them, so that `--help` is instant."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from deadpan.inference.types import FORMS, HEATS, SetupError


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="deadpan", description="Roasts, poems, hashtags and laugh detection.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("--config", type=Path, metavar="FILE", help="settings that differ from the defaults")
        return command

    add("run", "start the local chat page, and each platform whose token is set")
    add("serve", "offer the models over HTTP, to a bot on another machine")
    add("doctor", "check the tokens, permissions, device, memory and models, and name each cure")
    roast = add("roast", "roast pictures")
    poem = add("poem", "write a poem about each picture")
    tags = add("tags", "suggest hashtags for pictures")
    funniest = add("funniest", "find the funniest message of each thread")

    for command in (roast, poem, tags):
        command.add_argument("pictures", nargs="+", metavar="PICTURE")
    for command in (roast, tags):
        command.add_argument("--text", default="", metavar="POST", help="the words posted with the picture")
    roast.add_argument("--target", default="", metavar="WHAT", help="what to aim at")
    roast.add_argument("--heat", choices=HEATS, default="dry", help="default: dry")
    poem.add_argument("--form", choices=FORMS, default="free", help="default: free")
    poem.add_argument("--theme", default="", help="a mood or theme")
    poem.add_argument("--card", type=Path, metavar="FOLDER", help="also save each picture with its poem, as a JPEG")
    for command in (roast, poem):
        command.add_argument("--seed", type=int, metavar="N", help="the same seed gives the same reply")
    tags.add_argument("-k", type=positive, default=5, metavar="N", help="the most tags to give (default: 5)")
    funniest.add_argument("file", metavar="FILE", help="threads as JSON Lines, or a Telegram or Discord JSON export")
    for command in (roast, poem, tags, funniest):
        command.add_argument("--json", action="store_true", help="print one JSON line for each input")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An emoji must not end a run on a legacy console.

    import asyncio

    from deadpan.bot.config import load_config

    try:
        config = load_config(arguments.config)
        if arguments.command in {"run", "serve"}:
            from deadpan.adapters.run import run, serve

            return asyncio.run((run if arguments.command == "run" else serve)(config))
        if arguments.command == "doctor":
            from deadpan.adapters.doctor import doctor

            return asyncio.run(doctor(config))
        from deadpan.adapters.batch import answer_files

        return asyncio.run(answer_files(arguments, config.models))
    except SetupError as error:
        print(f"deadpan: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
