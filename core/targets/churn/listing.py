"""The list of customers by risk or, with prices, by the profit that their risk promises."""

from churnsift.core.base.control import Control
from churnsift.core.base.notices import Notice
from churnsift.core.campaign.campaign import CampaignPlan, ControlGroup
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.classifier import Classifier
from churnsift.core.model.scoring.risk_scores import RiskScores
from churnsift.core.report.text import campaign
from churnsift.core.report.text.call_list import on_leavers, ranked_list
from churnsift.core.table.treatment import CALL, CALLED
from churnsift.core.targets.lists import ListRequest, RankedList


def _on_profit(
    everyone: RiskScores,
    economics: Economics,
    control_group: ControlGroup,
    most: int | None,
    control: Control,
) -> list[Notice]:
    """Notices on what the best call list is worth, if it has at `most` so many calls."""
    if everyone.has_table_totals:
        from churnsift.core.study.model_table import recognise_model_table  # it imports the solver

        everyone = recognise_model_table(everyone, control)
    plan = CampaignPlan.of(everyone, economics, control_group)
    count = plan.best if most is None else min(plan.best, most)
    writers = campaign.headline, campaign.evidence, campaign.listed
    sentences = filter(None, (write(plan, count) for write in writers))
    return [*plan.notices, *(Notice("profit", text) for text in sentences)]


def ranked(model: Classifier, request: ListRequest, control: Control) -> RankedList:
    """Rank the customers and, with prices or a control group, mark whom to call."""
    prices, economics, held_back = request.prices, request.prices.economics, request.control_group
    all_rows, is_list = request.all_rows, request.is_list
    # Earlier dates are not listed, but they tell what the campaign would have earned.
    every_date = all_rows or bool(economics and request.source)
    everyone = prices.valued(request.score(RiskScores, model, every_date))
    risks = everyone.newest if model.looks_ahead and not all_rows else everyone
    listed = risks.remaining if is_list else risks
    listed = risks.rows(~risks.has_left) if all_rows and request.not_left else listed
    # In the file's order every row is given, but only current customers are called.
    has_calls = (economics or held_back.share) and not (is_list or all_rows)
    layout = request.top, request.keep_order, request.carry
    listing, on_list = ranked_list(
        listed, economics, held_back, *layout, risks.remaining if has_calls else None
    )
    notices = on_leavers(risks, is_list, request.not_left)
    if notices and notices[0].code == "leavers" and risks.repeats_training_rows:
        notices.append(Notice("trained-on", campaign.TRAINED_ON_NOTE))
    notices += on_list
    if economics:
        most = int((listing[CALL] == CALLED).sum()) if request.top else None
        notices += _on_profit(everyone, economics, held_back, most, control)
    return RankedList(risks, listing, notices)
