"""`crskit reproduce`."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

from .flags import DatasetFolder, Device, Format, numbers_in


def reproduce(
    paper: Annotated[Literal["apcr", "cei"], typer.Argument(help="Whose tables to make.")],
    data: DatasetFolder = None,
    output: Annotated[Path, typer.Option(help="The folder for models, tables and figures.")] = Path("outputs/papers"),
    full: Annotated[bool, typer.Option("--full", help="The paper's own sizes and training. Use a GPU.")] = False,
    smoke: Annotated[bool, typer.Option("--smoke", help="Try every step on a little data, in minutes.")] = False,
    seeds: Annotated[str | None, typer.Option(help="Separated by commas. Default: 0,1,2, and 0 for --smoke.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="Do just this run. Repeat it for more.")] = None,
    form: Format = "markdown",
    device: Device = "auto",
) -> None:
    """Train a paper's model and its baselines, and write its tables and figures. The same command resumes."""
    import_module("matplotlib")  # Its extra includes the other one that is needed.
    from ...checkpoint.reports import format_report

    if full and smoke:
        raise typer.BadParameter("--full does not go with --smoke.")
    size = "full" if full else "smoke" if smoke else "reduced"
    folder, chosen = output / f"{paper}-{size}", numbers_in(seeds or ("0" if smoke else "0,1,2"), "--seeds")
    if paper == "cei":
        from ...papers.cei_tables import reproduce_cei

        report = reproduce_cei(data, folder, size, only or (), chosen, device)
    else:
        from ...papers.apcr_runs import BUDGETS, Runs
        from ...papers.apcr_tables import apcr_tables, draw_figures
        from ...training.apcr.redial_data import redial_data

        runs = Runs(redial_data(data), BUDGETS[size], folder, chosen, device)
        report = apcr_tables(runs.finish(only or ()), runs.budget)
        draw_figures(report, folder)
    tables = format_report(report, form=form)
    ending = {"markdown": "md", "latex": "tex", "json": "json"}[form]
    (folder / f"tables.{ending}").write_text(tables, "utf-8")
    typer.echo(tables)
