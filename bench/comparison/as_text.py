"""Results as tables for people."""

from collections.abc import Iterator

from .rates import rate
from .results import Cell, Results, Row, Score, total

SCALES = {"ms": 1e3, "us": 1e6, "MiB": 2**-20}
TITLES = {
    "throughput": "throughput: one repetition",
    "build": "build: clBuildProgram plus the first repetition, empty caches",
    "compile": "compile: building alone, of 10 lines, 130 KB and 1.3 MB, in a warm process",
    "latency": "latency",
}


def render(results: Results) -> Iterator[str]:
    for name, device in results.devices.items():
        yield f"{name}: {device}"
    if results.limits:
        yield "limits: " + ", ".join(f"{key} {value:g}" for key, value in results.limits.items())
    yield (
        f"Medians of {results.rounds} round(s), ~range over median. "
        f"A ratio above 1 means {results.subject} beats its fastest peer."
    )
    for group, rows in results.groups().items():
        yield from ("", TITLES[group])
        yield from table(results, group, rows)
        for label, score in results.scores(rows).items():
            yield from score_lines(results.subject, label, score)
        for row in rows:
            for name, cell in row.cells.items():
                if cell.status != "ok":
                    yield f"  ! {name} {row.measure.name}: {cell.status}: {cell.detail}"


def table(results: Results, group: str, rows: list[Row]) -> Iterator[str]:
    rate_title = f"{results.subject} rate (of limit)" if group == "throughput" else ""
    lines = [["", *results.devices, "ratio", rate_title]]
    for row in rows:
        cells = [cell_text(cell, row.measure.unit) for cell in row.cells.values()]
        ratio = number(row.ratio(results.subject, results.peers))
        lines.append([row.measure.name, *cells, ratio, rate_text(results, row)])
    if group == "build":
        sums = [total(rows, name) for name in results.devices]
        texts = ["incomplete" if s is None else quantity(s, "ms") for s in sums]
        lines.append(["sum", *texts, "", ""])

    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for name, *others in lines:
        padded = [text.rjust(width) for text, width in zip(others, widths[1:], strict=True)]
        yield "  ".join(["", name.ljust(widths[0]), *padded]).rstrip()


def score_lines(subject: str, label: str, score: Score) -> Iterator[str]:
    worst = f", worst {number(score.worst)} ({score.worst_name})" if score.worst_name else ""
    count = score.compared + len(score.subject_failed)
    yield f"  against {label}: geomean {number(score.geomean)} over {count}{worst}"
    if score.subject_failed:
        yield (
            f"      {subject} failed {', '.join(score.subject_failed)}; "
            f"the other {score.compared} give {number(score.geomean_of_passed)}"
        )
    if score.peers_failed:
        yield f"      left out because {label} failed: {', '.join(score.peers_failed)}"


def cell_text(cell: Cell, unit: str) -> str:
    if cell.median is None:
        return cell.status.upper()
    spread = f"~{cell.spread:.0%}".rjust(6) if len(cell.samples) > 1 else ""
    return quantity(cell.median, unit) + spread


def rate_text(results: Results, row: Row) -> str:
    found = rate(row.measure, row.cells[results.subject].median, results.limits)
    if found is None:
        return ""
    share = "" if found.share_of_limit is None else f"({found.share_of_limit:.0%})"
    return f"{found.value:.1f} {found.unit:<7} {share:>6}"


def quantity(value: float, unit: str) -> str:
    return f"{value * SCALES[unit]:.2f} {unit}"


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"
