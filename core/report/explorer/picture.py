"""Present's picture, with every scene, so that the browser redraws it without the server."""

from collections.abc import Sequence
from dataclasses import replace

from churnsift.core.base.wording import in_words, percent
from churnsift.core.model.classifier import base_rate_percent
from churnsift.core.report.charts.palette import attribute_colours
from churnsift.core.report.explorer.feed import Json
from churnsift.core.report.sections.markup import group_items
from churnsift.core.report.sections.section import Groups
from churnsift.core.report.text import drivers, presentation
from churnsift.core.report.text.final_model import CALLED
from churnsift.core.report.text.presentation import PERCENTS, Scene
from churnsift.core.schema.display import Names
from churnsift.core.settings import Settings
from churnsift.core.table.table import Table

MOST_GROUPS = 10  # that can be read from the back of a room
USUAL_PERCENT = round(100 * CALLED)  # of the customers, that are called


def _groups(scene: Scene, names: Names, colours: dict[str, str]) -> Groups:
    """A scene's main groups. Everyone's rate is given once for the picture, not beside each. It
    shows no effects, so it has no notes on where those disagree with the counts."""
    texts = drivers.describe(scene.counts, names, MOST_GROUPS)
    shown = [replace(text, against="", note="") for text in texts]
    return Groups(shown, colours, scene.counts.everyone.rate)


def _more(scene: Scene) -> str:
    """The list item that counts the groups that do not fit, if there are any."""
    rest = len(scene.counts.drivers) - MOST_GROUPS
    return f"<li>And {rest} more, which stand out less.</li>" if rest > 0 else ""


def _footnote(table: Table, asked: Settings, scene: Scene, base_rate: float | None) -> str:
    """Sentences on which customers the groups and the calls are counted among."""
    is_later = table.dated_by and table.split.dates is not None
    unseen = (
        ", later than any that the model has seen" if is_later else " whom the model has not seen"
    )
    text = (
        "An attribute is one thing that we know about a customer. "
        f"{drivers.source(scene.counts, table.name, table.options.weight)} Calls are measured on "
        f"{table.describe(table.split.test)}{unseen}."
    )
    if base_rate:
        text += (
            f" They are adjusted to a customer base in which {base_rate_percent(base_rate)} leave."
        )
    if asked.costs or asked.budget is not None:
        text += " Other counts ignore costs."
    return text


def opening_count(scenes: Sequence[Scene], model_count: int) -> int:
    """The count that the picture opens at: the user's model's, or the nearest that has a scene."""
    counts = [len(scene.attributes) for scene in scenes]
    return max((count for count in counts if count <= model_count), default=counts[0])


def picture_content(
    table: Table, asked: Settings, scenes: Sequence[Scene], names: Names, base_rate: float | None
) -> Json:
    """The data for `picture.js`: every scene, at every share of customers called."""
    colours, everyone = attribute_colours(table), scenes[0].counts.everyone
    who = "the whole sample" if base_rate else "everyone"
    groups = [_groups(scene, names, colours) for scene in scenes]
    highest = max(shown.highest for shown in groups)
    notes = [(_footnote(table, asked, scenes[0], base_rate), "")]
    used = {name for scene in scenes for name in scene.attributes}
    if suspects := [names(c.name) for c in table.attributes if c.suspect and c.name in used]:
        text = f"{in_words(suspects)} may be known only after a customer has left."
        notes.append((text, "cs-note cs-warning"))
    return {
        "calls": [presentation.calls(table, called, base_rate) for called in PERCENTS],
        "everyone": f"the line is {who}: {percent(everyone.rate)} {scenes[0].counts.left}",
        "notes": notes,
        "scenes": [
            {
                "count": len(scene.attributes),
                "sentences": [
                    presentation.sentence(scene, k, table.horizon, base_rate) for k in PERCENTS
                ],
                "reached": [round(100 * share) for share in scene.reached],
                "groups": group_items(shown, highest) + _more(scene),
            }
            for scene, shown in zip(scenes, groups, strict=True)
        ],
    }
