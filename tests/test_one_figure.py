"""A figure is the same in the list, SQL, report, slides and Present, and can be counted."""

import html
import io
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from databases import Sqlite
from pptx import Presentation

import churnsift
from churnsift.core.campaign.campaign import CampaignPlan
from churnsift.core.campaign.economics import Economics
from churnsift.core.model.scoring.held_out import labelled
from churnsift.core.study.model_table import score_model_table
from churnsift.pages.ui.visit.state import Visit
from later import month
from pagetest import Pages
from support import churnsift as command

FRAME = month(1470, 5, calls=3, everyone=2)
CSV, LEFT = FRAME.to_csv(index=False).encode(), (FRAME["churn"] == "Yes").to_numpy()
PRICES = {"value": 400, "contact_cost": 4, "offer_cost": 30}  # the save rate stays an example
MONEY = r"(-?[\d,.]*\d)"
EARNED = (
    rf"At an example save rate, contacting ([\d,]+) of 1,470 customers would have earned {MONEY} "
    rf"\({MONEY} to {MONEY}\), against {MONEY} at random\."
)


def download(pages, name):
    pages.press(f"download_{name}")
    return list(pages.visit.downloads.values())[-1].make()


def priced(pages):
    for name, amount in PRICES.items():
        pages.set(name, str(amount))
    return pages.text


def handed_over(pages):
    """The report's words, and the slides by their titles."""
    pages.run(campaign_tab="Hand over")
    report = re.sub(
        r"<(script|style)\b.*?</\1>", "", download(pages, "churn_report.html"), flags=re.S
    )
    deck = Presentation(io.BytesIO(download(pages, "churn_slides.pptx")))
    slides = {slide.shapes.title.text: slide for slide in deck.slides}
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", report)).split()), slides


def words(slide):
    return " ".join(shape.text_frame.text for shape in slide.shapes if shape.has_text_frame)


def bars(slide):
    (chart,) = (shape.chart for shape in slide.shapes if shape.has_chart)
    return dict(zip(chart.plots[0].categories, chart.series[0].values, strict=True))


def sum_of_first(amounts, scores, count):
    """Down the ranking. Equal scores are in no order, so each has their mean."""
    even = pd.Series(amounts * 1.0).groupby(scores.round(9)).transform("mean").to_numpy()
    running = np.append(0, even[np.argsort(-scores)].cumsum())
    return np.interp(count, np.arange(len(running)), running)


@pytest.mark.parametrize(
    ("page", "settings"),
    [
        ("lp_svm", {"max_attributes": 2}),
        ("lp_svm", {"shape": "curves", "loss": "squared", "max_attributes": 4}),
        ("lp_svm", {"shape": "pairs", "loss": "squared", "c1": 0.1, "max_attributes": 3}),
        ("bilevel", {"metric": "auc", "max_attributes": 3}),
    ],
)
def test_every_shape_tells_one_true_story(tmp_path, page, settings):
    pages = Pages("data", Visit())
    pages.give("upload", "march.csv", CSV)
    pages.visit.config.publish(page)
    pages.visit.config.tune(page, **settings)
    pages.run(page=page)
    if page == "bilevel":
        pages.press("start")
    pages.press("keep")
    pages.run(page="campaign")
    on_page, named = priced(pages), pages.visit.models.kept
    calls = pd.read_csv(io.BytesIO(download(pages, "call_list.csv")), index_col=0)
    every = pd.read_csv(io.BytesIO(download(pages, "scores.csv")), index_col=0)
    pinned, (report, slides) = pages.run(campaign_tab="Pinned models"), handed_over(pages)
    (saved := tmp_path / "model.json").write_bytes(download(pages, "model.json"))
    (table := tmp_path / "march.csv").write_bytes(CSV)
    flags = [f"--{name.replace('_', '-')}={amount}" for name, amount in PRICES.items()]
    _, out, said = command("score", saved, table, *flags)
    ranked = pd.read_csv(io.StringIO(out), index_col=0)

    # One score, and a list of those for whom a call pays.
    (database := Sqlite()).store(FRAME)
    query = database.query(command("sql", saved, "--probability")[1]).set_index("customer_id")
    for listing in (calls, every, ranked):
        for column in ("score", "probability"):
            assert np.allclose(listing[column], query[column][listing.index], 0, 6e-5)
    scores, risks = query["score"].to_numpy(), query["probability"].to_numpy()
    pays = risks * 0.3 * 370 - (1 - risks) * 30 - 4 > 0
    assert list(calls.index) == list(ranked.index[ranked["call"] == "yes"])
    assert {*calls.index} == {*FRAME["customer_id"][pays & ~LEFT]}
    assert {*calls["example_prices"]} == {"save rate"}
    for group in calls.filter(like="group_").stack().dropna():
        for rate, overall in re.findall(r"([\d.]+)% left, against ([\d.]+)%", group):
            assert float(rate) >= float(overall)

    # One profit, which the held-out customers' outcomes add up to.
    found = re.search(EARNED, on_page)
    contacts, profit, low, high, at_random = (float(n.replace(",", "")) for n in found.groups())
    assert found[0] in report and found[0] in said and found[0] in slides
    assert f"{found[2]} ({found[3]} to {found[4]})" in pinned and low < profit < high
    assert bars(slides[found[0]])[found[1]] == profit
    split, held_out = (
        named.result.table.split,
        labelled(score_model_table(named.final, named.result, CSV)),
    )
    rows = np.union1d(split.train, split.validation)
    earned, scale = np.where(LEFT[rows], 0.3 * 370, -30) - 4, len(FRAME) / len(rows)
    by_count = scale * sum_of_first(earned, held_out.probabilities[rows], contacts / scale)
    assert contacts == pays.sum()
    assert (profit, at_random) == pytest.approx((by_count, contacts * earned.mean()), abs=0.51)
    lost = f"{LEFT.sum()} of 1,470 customers left, with {400 * LEFT.sum():,} of revenue lost."
    assert lost in on_page and lost in report and lost in slides
    everywhere = " ".join([on_page, report, said, *map(words, slides.values())])
    assert "expected profit" not in everywhere and "expected to leave" not in everywhere
    assert all(
        text.count("(an example)") == 1 for text in (report, pinned, words(slides[found[0]]))
    )

    # One share of the leavers reached, among the test rows.
    pages.run(page="present")
    scene = next(one for one in pages.picture["scenes"] if one["count"] == len(named.attributes))
    left, drawn = LEFT[split.test], bars(slides["How many can we call?"])
    for called in range(1, 51):
        reached = (
            sum_of_first(left, scores[split.test], round(called * len(left) / 100)) / left.sum()
        )
        shown = scene["reached"][called - 1]
        assert abs(shown - 100 * reached) < 0.5 + 1e-9
        assert f"reaches {shown}% of" in scene["sentences"][called - 1]
        if called % 5 == 0:
            assert drawn[f"{called}%"] == shown / 100
    headline = f"riskiest 20% of customers include {scene['reached'][19]}% of"
    assert all(headline in text for text in (on_page, report, next(iter(slides))))

    # The saved model, given its own table, says the same and claims no new test.
    pages.visit.models.remove(named)
    pages.run(page="campaign", campaign_tab="Review")
    review = pages.give("model_file", "model.json", saved.read_bytes())
    assert found[0] in review and "each scored by a fit that left it out" in review
    report, again = handed_over(pages)
    # Only the verdict on the attributes is missing, since that needs the search.
    before = [re.subn(r"The attributes: .*\n", "", words(slide)) for slide in slides.values()]
    assert [*map(words, again.values())] == [text for text, _ in before]
    assert sum(verdicts for _, verdicts in before) == 1
    assert "holds on" not in review + report


@pytest.mark.parametrize("seed", range(3))
def test_a_clearly_better_model_never_shows_the_lower_profit(seed):
    frame, models = month(3000, seed, calls=5, everyone=1.5), []
    for attributes in (["plan"], ["tenure"], ["tenure", "plan"], ["calls"], ["calls", "tenure"]):
        asked = {"require": attributes, "max_attributes": len(attributes), "loss": "squared"}
        analysis = churnsift.fit(frame, jobs=1, **asked)
        models.append(score_model_table(analysis.keep(), analysis._result, frame, "fee"))
    models.sort(key=lambda named: named.model.test.auc.value)
    apart = [
        p for p in combinations(models, 2) if p[0].model.test.auc.high < p[1].model.test.auc.low
    ]
    assert len(apart) >= 6
    for prices in (
        Economics(500, 5, 50),
        Economics(500, 5, 50, capacity=100),
        Economics(2000, 20, 0, 0.1),
        Economics(10, 5, 20, value_column="fee"),
    ):
        for pair in apart:
            worse, better = (CampaignPlan.of(scores, prices) for scores in pair)
            assert worse.tested(worse.best).profit.value < better.tested(better.best).profit.value
