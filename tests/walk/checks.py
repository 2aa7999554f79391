"""That the widgets, the address and the result all say what the walk chose."""

import re
import time

import pytest

from churnsift import load_model
from churnsift.core.schema.display import tidy
from walk.chosen import DEFAULTS, OWN, RULES, TUNING

C1, C2 = "C1, the price of errors", "C2, the price of an attribute"
CAP = "At most this many attributes"
SEGMENTS = {
    "shape": ("Shape of effects", {"linear": "Lines", "curves": "Curves", "pairs": "Pairs"}),
    "loss": ("Loss", {"hinge": "Hinge", "squared": "Squared"}),
    "class_weight": ("Class weights", {"balanced": "Balanced", "none": "None"}),
    "scale": ("Scaling", {"standard": "Standard", "none": "None"}),
    "rule": ("A row counts as right by", {"sign": "Sign", "margin": "Margin"}),
}
METRICS = {"balanced-accuracy": "Balanced accuracy", "accuracy": "Accuracy", "auc": "AUC"}
METRIC_BOXES = {"LP-SVM": "Score", "Bilevel": "Aim", "Compare": "Tune by"}
PRICE_BOXES = {"value": "Value", "contact_cost": "Contact cost", "offer_cost": "Offer cost"}
ALWAYS_SHOWN = {
    "Data": {"Split", "Seed", "Validation share", "Test share"},
    "LP-SVM": {"Shape of effects"},
    "Bilevel": {C1, "Shape of effects", "Aim"},
    "Compare": {"RFE", "Score on test rows"},
}
PATIENCE = 180  # seconds for a result; the widgets and the address get none


def number(text):
    """The number that a text spells, or else the text."""
    try:
        return float(text.replace(",", "").removesuffix("%"))
    except (ValueError, AttributeError):
        return text


def expected_controls(chosen, page):
    settings, split, prices = chosen.on(page), chosen.split, chosen.prices
    cap = chosen.shown_cap if page == "LP-SVM" else settings["max_attributes"]
    c1 = settings["c1"] or chosen.default_c1
    expected = {
        C1: pytest.approx(c1, rel=5e-3),
        f"Exact {C1}": pytest.approx(c1, rel=1e-5),
        CAP: cap or "",
        **{label: texts[settings[name]] for name, (label, texts) in SEGMENTS.items()},
        **dict.fromkeys(METRIC_BOXES.values(), METRICS[settings["metric"]]),
        "Must be in": list(map(tidy, settings["require"])),
        "Must not be in": list(map(tidy, settings["forbid"])),
        "Budget": "" if settings["budget"] is None else settings["budget"],
        "Most levels of a category": settings["max_levels"],
        "Folds": settings["folds"],
        "Time limit, seconds": 60,
        "Up to this many attributes": cap or 10,
        "Seed": split["seed"],
        "Validation share": pytest.approx(100 * split["validation_share"]),
        "Test share": pytest.approx(100 * split["test_share"]),
        "Split": f"By customer: {split['split_group']}" if split["split_group"] else "At random",
        **{label: prices[name] for name, label in PRICE_BOXES.items()},
        "Save rate, %": pytest.approx(100 * prices["save_rate"]),
        "Capacity": "" if prices["capacity"] is None else prices["capacity"],
        "Churn rate of all customers, %": "",
    }
    if settings["c2"] is not None:
        expected[f"Exact {C2}"] = pytest.approx(settings["c2"], rel=1e-5)
    return expected | chosen.others


def check_controls(dashboard, chosen, page):
    shown = {label: number(text) for label, text in dashboard.controls().items()}
    expected = expected_controls(chosen, page)
    assert ALWAYS_SHOWN.get(page, set()) <= shown.keys()
    if page in ("LP-SVM", "Bilevel"):
        assert ("Budget" in shown, "Scaling" in shown) == (chosen.unfolded,) * 2
    both = shown.keys() & expected.keys()
    assert {label: shown[label] for label in both} == {label: expected[label] for label in both}


def check_address(dashboard, chosen, settings, page):
    """A page's default model is not spelt out, and so the papers' model must be."""
    expected, tuning = {"demo": [chosen.demo]} if chosen.demo else {}, OWN.get(page, TUNING)
    if page in OWN:
        own = chosen.tunings[page]
        is_default = own.keys() <= {"max_attributes"} and own.get("max_attributes", 1)
    else:
        is_kept = page == "Present" and chosen.kept
        is_awaited = chosen.follows and chosen.default is None and not is_kept
        own = {"max_attributes": chosen.cap}
        is_default = is_awaited or chosen.would_be_default(settings)
    if is_default:
        settings = settings | {name: DEFAULTS[name] for name in tuning} | own
    elif page != "Compare" and all(
        settings[name] == DEFAULTS[name] for name in tuning if name != "max_attributes"
    ):
        expected["shape"] = ["linear"]
    for name, value in settings.items():
        if value != DEFAULTS[name] and (chosen.demo or name not in RULES):
            expected[name] = list(value) if isinstance(value, tuple) else [value]
    shown = {name: list(map(number, values)) for name, values in dashboard.address().items()}
    if page == "Present":
        shown.pop("count", None)  # which `present` has checked
    for query in (shown, expected):
        query["cost"] = sorted(query.get("cost", []))
    assert shown == expected


def text_of(dashboard):
    return dashboard.page.get_by_test_id("stMainBlockContainer").inner_text()


def check_model(dashboard, found):
    assert dashboard.chips.all_inner_texts() == list(map(tidy, found["attributes"]))
    figures = dashboard.page.locator(".cs-figures b").all_inner_texts()
    assert figures[1:2] == [f"{found['validation']['auc']:.3f}"]
    assert ("Proven. No" if found["attributes"] else "No attribute i") in text_of(dashboard)


def lp_svm(dashboard, chosen):
    settings = chosen.settings | {"rule": "sign"}
    if (found := chosen.fit(settings)) is None:
        assert "Your rules cannot all be met" in text_of(dashboard)
        return chosen.settings
    assert not dashboard.page.locator(".cs-progress").count()
    check_model(dashboard, found)
    assert dashboard.page.get_by_role("tab", selected=True).all_inner_texts() == [chosen.tab]
    if settings["c2"] is None and (c2 := number(dashboard.controls()[f"Exact {C2}"])) != "":
        priced = settings | {"c2": c2, "max_attributes": chosen.shown_cap}
        assert chosen.fit(priced)["attributes"] == found["attributes"]
    return chosen.settings


def bilevel(dashboard, chosen):
    if chosen.bilevel in chosen.searched[-10:]:
        assert "have changed" not in text_of(dashboard)
        check_model(dashboard, chosen.fit(chosen.bilevel))
    else:
        assert ("have changed" if chosen.searched else "Which attributes") in text_of(dashboard)
        assert not dashboard.page.get_by_role("button", name="Keep this", disabled=False).count()
    return chosen.on("Bilevel")


def compare(dashboard, chosen):
    text = text_of(dashboard)
    assert not dashboard.page.locator(".cs-progress").count()
    assert ("Would another method" in text) == (chosen.compared is None)
    assert ("have changed" in text) == (chosen.compared not in (None, chosen.comparison))
    if "have changed" not in text:
        assert ("Forbidden by your rules" in text) == bool(chosen.settings["forbid"])
    return chosen.on("Compare")


def data(dashboard, chosen):
    split = chosen.table.split
    parts = [f"{len(rows):,}" for rows in (split.train, split.validation, split.test)]
    assert dashboard.page.locator(".cs-figures b").all_inner_texts()[1:] == parts
    churners = [f"{chosen.table.churned[split.train].sum():,} churners"]
    assert re.findall(r"[\d,]+ churners", text_of(dashboard))[:1] == churners
    return chosen.settings


def campaign(dashboard, chosen):
    headline = dashboard.headline.inner_text()
    if chosen.kept is None:
        assert headline == "Keep a model first."
    else:
        count = len(chosen.calls())
        assert f"The call list has {count:,} of" in text_of(dashboard)
    return chosen.settings


def picture(dashboard):
    """The counts on Present's slider, the one that it stands at, and the names shown."""
    return dashboard.page.evaluate("""() => {
      const stage = document.querySelector('.cs-stage[data-counts]');
      if (!stage) return null;
      const counts = stage.dataset.counts.split(',').map(Number);
      const items = [...stage.querySelectorAll('li[data-attribute]')];
      const names = items.map(item => item.dataset.attribute);
      return [counts, counts[stage.querySelector('input').value], names];
    }""")


def presenting(chosen):
    """The kept model's split, if there is one, the settings, and the seed, which is one of them."""
    split = chosen.kept_split
    return split, dict(chosen.kept or chosen.settings), (split or chosen.split)["seed"]


def present(dashboard, chosen):
    subject = kept, settings, _ = presenting(chosen)
    if chosen.presented and chosen.presented[0] != subject:
        chosen.presented = None
    if (found := chosen.fit(settings, split=kept)) is None:
        assert "Nothing to present" in text_of(dashboard)
        return chosen.settings
    if "No attribute tells" in text_of(dashboard):
        assert not found["attributes"]
        return chosen.settings
    assert picture(dashboard)
    (counts, count, names), own = picture(dashboard), len(found["attributes"])
    opening = max((k for k in counts if k <= own), default=counts[0])
    assert count == (chosen.presented[1] if chosen.presented else opening)
    if count == own:
        # The model is shown as it is saved, and refitting can swap two attributes' places.
        strongest_first = load_model(chosen.saved(settings, kept)).formula.inputs
        assert set(names) <= set(strongest_first) == set(found["attributes"])
        assert list(dict.fromkeys(names)) == [n for n in strongest_first if n in names]
        assert len(names) == min(own, 10) or settings["shape"] == "pairs"  # a pair may be one group
    assert dashboard.address().get("count") == (None if count == opening else [str(count)])
    return settings


RESULTS = {
    "Data": data,
    "LP-SVM": lp_svm,
    "Bilevel": bilevel,
    "Compare": compare,
    "Campaign": campaign,
    "Present": present,
}


def check(dashboard, chosen, page):
    """A result may take its time. A widget must be right as soon as the page has settled."""
    deadline = time.monotonic() + PATIENCE
    if page == "LP-SVM" or (page == "Present" and not chosen.kept):
        if chosen.follows and chosen.default is None:
            chosen.take_default()
        dashboard.settle()
        waiting = dashboard.page.get_by_text(re.compile("Choosing the model|Compiling the solver"))
        waiting.wait_for(state="detached", timeout=1000 * PATIENCE)
    while True:
        dashboard.settle()
        assert not dashboard.page.get_by_test_id("stException").count()
        check_controls(dashboard, chosen, page)
        try:
            linked = RESULTS[page](dashboard, chosen)
            break
        except AssertionError:
            if time.monotonic() > deadline:
                raise
    dashboard.settle()
    check_controls(dashboard, chosen, page)
    check_address(dashboard, chosen, linked, page)
