"""The command `churnsift check`, which tests a saved model on a later file."""

from typing import Annotated, Any

import typer

from churnsift.cli.measure import Lists
from churnsift.cli.options import File, Json, expands, flags_of, option
from churnsift.cli.output import print_frame, print_json, print_line, print_notices
from churnsift.cli.running import progress_bar
from churnsift.cli.score import BaseRate, ModelFile, load_model
from churnsift.core.base.notices import as_flag
from churnsift.core.campaign.assignment import with_lists
from churnsift.core.io.source import name_of
from churnsift.core.model.scoring.scoring import score_file
from churnsift.core.schema.display import REAL
from churnsift.core.schema.options import ScoringOptions, TreatmentOptions

SegmentColumns = Annotated[
    list[str] | None, option("--segment", help="A column to look at by its values. Repeatable.")
]


@expands(
    reading=flags_of(ScoringOptions, panel="Reading"),
    treatment=flags_of(TreatmentOptions, panel="After a campaign"),
)
def check(
    model: ModelFile,
    file: File,
    reading: dict[str, Any],
    treatment: dict[str, Any],
    lists: Lists = None,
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

        scored = score_file(saved, file, all_dates=True, **reading, **treatment)
        scored = with_lists(scored, lists or (), scored.treatment)
        checked = check_model(scored, segment or ())
    if as_json:
        print_json(words.summary(checked, as_flag))
    else:
        print_line(words.headline(checked, name_of(file)), bold=True)
        print_notices(words.notices(checked))
        changed = {name for name, _ in checked.changed}
        shown = [column for column in checked.columns if segment or column.bins.name in changed]
        for column in shown:
            print_frame(review_table(review(checked.scored, column), REAL))
        if shown:
            print_line(METHOD)
    raise typer.Exit(int(checked.verdict != "holds"))
