"""Printing and saving the report of an analysis, and its exit status."""

import argparse
from pathlib import Path
from typing import Any

from raytracer.cli import options
from raytracer.errors import InputError

UNWRITTEN = 2  # the exit status when an output is not where it was asked for
UNDECIDED = 3  # the exit status of a test that lacks the power for a verdict


def report_folder(arguments: argparse.Namespace, default_name: str) -> Path:
    """Checked before the work starts."""
    from raytracer.assets.image_output import check_writable

    folder = arguments.output or Path("renders", default_name)
    try:
        check_writable(folder / "plot.png")
    except InputError as error:
        raise InputError(str(error).replace(str(folder / "plot.png"), str(folder), 1)) from None
    return folder


def save_report(report: Any, folder: Path) -> tuple[Path, bool]:
    """The page, and whether it is where it was asked for."""
    from raytracer.assets.outputs import TakenError, save_in_spare_folder

    try:
        return report.save(folder), True
    except TakenError as error:
        options.report(str(error))
        page = save_in_spare_folder(report.save, folder)
        options.report(f"The report is kept in {page.parent} instead.")
        return page, False


def finish(report: Any, folder: Path, status: int | None = None) -> int:
    print(report, flush=True)
    page, is_in_place = save_report(report, folder)
    print(f"Report: {page}")
    if not is_in_place:
        return UNWRITTEN
    return int(report.passed is False) if status is None else status
