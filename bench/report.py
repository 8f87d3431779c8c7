"""Turn the JSON of compare.py into tables and a chart: python bench/report.py FILE."""

import json
import statistics
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

type Time = dict[str, Any]


def ratio(time: Time) -> float:
    """The fastest peer's time over ours."""
    ours, *peers = time["seconds"].values()
    return float(min(peers) / ours)


def progress(time: Time) -> str:
    each = "  ".join(f"{name} {seconds * 1e3:<9.4g}" for name, seconds in time["seconds"].items())
    return f"{time['case']:11}{time['row']:46}{ratio(time):6.2f}   {each}"


def table(heads: Iterable[str], lines: Iterable[Iterable[str]]) -> str:
    first, *others = heads
    rows = [[first, *others], ["---", *["--:"] * len(others)], *lines]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def times_table(times: list[Time]) -> str:
    """Bandwidth counts each operand and the result once, as a share of the fastest library's copy."""
    copies = [time["bytes"] / min(time["seconds"].values()) for time in times if time["row"] == "copy"]

    def line(time: Time) -> list[str]:
        rate = time["bytes"] / time["seconds"]["usmarray"]
        share = f"{rate / copies[0]:.0%}" if copies and time["in_mean"] else ""
        return [
            time["row"],
            *(f"{s * 1e3:.4g}" for s in time["seconds"].values()),
            f"{ratio(time):.2f}",
            share,
        ]

    return table(["ms", *times[0]["seconds"], "ratio", "bandwidth"], map(line, times))


def ratios_table(times: list[Time]) -> str:
    cases, rows = ([*dict.fromkeys(time[key] for time in times)] for key in ("case", "row"))
    cells = {(time["row"], time["case"]): f"{ratio(time):.2f}" for time in times}
    lines = [[row, *(cells.get((row, case), "") for case in cases)] for row in rows]
    counted = [
        [ratio(time) for time in times if time["case"] == case and time.get("in_mean", True)]
        for case in cases
    ]
    means = [f"{statistics.geometric_mean(ratios):.2f}" if ratios else "" for ratios in counted]
    return table(["ratio", *cases], [*lines, ["geometric mean", *means]])


def draw(title: str, main: list[Time], swept: list[Time], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((11, 5.5), layout="constrained")
    figure.suptitle(f"{title}: the fastest peer's time over usmarray's")
    by_row, by_size = figure.subplots(1, 2)
    ratios = [ratio(time) for time in main]
    colors = ["tab:blue" if each >= 1 else "tab:red" for each in ratios]
    bars = by_row.barh([time["row"] for time in main], [each - 1 for each in ratios], left=1, color=colors)
    by_row.bar_label(bars, [f"{each:.2f}" for each in ratios], padding=2, fontsize=8)
    by_row.axvline(1, color="black", linewidth=0.8)
    by_row.set_xscale("log", base=2)
    by_row.use_sticky_edges = False
    by_row.margins(0.1, 0.01)
    by_row.invert_yaxis()
    by_row.xaxis.set_major_formatter("{x:.2g}")

    for row in dict.fromkeys(time["row"] for time in swept):
        points = [(1 << int(time["case"][2:]), ratio(time)) for time in swept if time["row"] == row]
        by_size.loglog(*zip(*points, strict=True), base=2, marker=".", label=row)
    by_size.axhline(1, color="black", linewidth=0.8)
    by_size.set_xlabel("float32 elements")
    by_size.yaxis.set_major_formatter("{x:.2g}")
    if swept:
        by_size.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=3, frameon=False)
    figure.savefig(file, dpi=90)


def publish(file: Path) -> None:
    results = json.loads(file.read_text())
    swept = [time for time in results["times"] if time["case"].startswith("2^")]
    varied = [time for time in results["times"] if time not in swept]
    main = [time for time in varied if time["case"] == varied[0]["case"]]
    versions = ", ".join(f"{name} {version}" for name, version in results["versions"].items())
    print(f"{results['device']}; {versions}\n")
    for group, times in results["groups"].items():
        print(f"{group}\n\n{ratios_table(times)}\n")
    if main:
        print(f"2^{results['log2']} {main[0]['case']}\n\n{times_table(main)}\n\n{ratios_table(varied)}\n")
    if swept:
        print(ratios_table(swept), end="\n\n")
    if solved := results["linalg"]:
        lines = (
            [time["row"], time["case"], f"{time['seconds']['usmarray'] * 1e3:.3g}", f"{ratio(time):.2f}"]
            for time in solved
        )
        print(table(["", "dtype", "ms", "ratio"], lines), end="\n\n")
    if cold := results["cold"]:
        slowest = max(cold, key=lambda row: cold[row][1])
        print(f"Import and a first operation: {statistics.median(each for each, _ in cold.values()):.2f} s")
        print(f"The slowest first call of a row: {cold[slowest][1] * 1e3:.1f} ms ({slowest})\n")
    print(f"Wrote {file}")
    if main or swept:
        draw(results["device"], main, swept, file.with_suffix(".png"))
        print(f"Wrote {file.with_suffix('.png')}")


if __name__ == "__main__":
    publish(Path(sys.argv[1]))
