"""The tables of docs/findings.md, and what `starcast evaluate` takes to make them.

python -m benchmarks.evaluation FOLDER

FOLDER holds the four streams and `sentences`.
"""

import json
import sys
from pathlib import Path

from benchmarks.measure import starcast
from benchmarks.streams import STARS, print_row


def print_table(heading, cells):
    """`cells` has, for each stream, the text of each row."""
    print()
    print_row(heading, *cells)
    print_row(*["---"] * (1 + len(cells)))
    for row in next(iter(cells.values())):
        print_row(row, *(column[row] for column in cells.values()))


def main(folder):
    tables = {heading: {} for heading in ("MAE / RMSE", "Claim", "RMSE", "Takes")}
    for stream in STARS:
        command = "evaluate", folder / f"{stream}.jsonl.gz", "--sentences", folder / "sentences"
        whole = starcast(*command, "--studies", "--json")
        found = json.loads(whole.printed)
        methods, ablation = found["methods"], found["studies"]["ablation"]
        spreads = [score["rmse_sd"] for score in methods.values()]
        tables["MAE / RMSE"][stream] = {
            **{name: f"{s['mae']:.3f} / {s['rmse']:.3f}" for name, s in methods.items()},
            "The RMSE's deviation over the folds": f"{min(spreads):.3f} to {max(spreads):.3f}",
        }
        tables["Claim"][stream] = {
            each["claim"]: f"{each['verdict']}: {each['evidence']}" for each in found["findings"]
        }
        tables["RMSE"][stream] = {
            name: f"{score['rmse'] / methods['starcast']['rmse'] - 1:+.1%}"
            for name, score in ablation.items()
        }
        tables["Takes"][stream] = {
            name: f"{seconds:.0f} s, {megabytes:,.0f} MB"
            for name, (_, seconds, megabytes) in [("table", starcast(*command)), ("studies", whole)]
        }
        print(whole.printed, file=sys.stderr, flush=True)
    for heading, cells in tables.items():
        print_table(heading, cells)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
