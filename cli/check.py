"""churnsift check"""

from typing import Annotated, Any

import typer

from churnsift.cli.options import File, Json, expands, flags_of
from churnsift.cli.output import print_json, print_line, print_notices, print_table
from churnsift.cli.running import progress_bar
from churnsift.cli.score import BaseRate, Model, load_model
from churnsift.core.base.notices import as_flag
from churnsift.core.io.source import name_of
from churnsift.core.model.scoring.scoring import score_file
from churnsift.core.schema.display import REAL
from churnsift.core.schema.options import ScoringOptions

SegmentColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--segment", help="A column to look at by its values. Repeatable.", show_default=False
    ),
]


@expands(reading=flags_of(ScoringOptions, panel="Reading"))
def check(
    model: Model,
    file: File,
    reading: dict[str, Any],
    segment: SegmentColumns = None,
    base_rate: BaseRate = None,
    as_json: Json = False,
) -> None:
    """Tell whether a model holds on a later file with outcomes. The status is 1 if it does not."""
    saved = load_model(model, base_rate).classifier("check")
    with progress_bar("Checking the model"):
        from churnsift.core.monitoring import check_words as words
        from churnsift.core.monitoring.check import check as check_model
        from churnsift.core.monitoring.review import review
        from churnsift.core.report.text.review import METHOD, review_table

        found = check_model(score_file(saved, file, all_dates=True, **reading), segment or ())
    if as_json:
        print_json(words.summary(found, as_flag))
    else:
        print_line(words.headline(found, name_of(file)), bold=True)
        print_notices(words.notices(found))
        changed = {name for name, _ in found.changed}
        shown = [own for own in found.columns if segment or own.bins.name in changed]
        for own in shown:
            table = review_table(review(found.scored, own), REAL)
            print_table(list(table.columns), table.itertuples(index=False))
        if shown:
            print_line(METHOD)
    raise typer.Exit(int(found.verdict != "holds"))
