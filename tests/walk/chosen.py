"""What the walk has chosen so far, and what the command makes of that."""

import json
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from churnsift import fit, load_model, read_table
from churnsift.core.campaign.campaign import CampaignPlan
from churnsift.core.campaign.economics import Economics
from churnsift.core.evaluation.bilevel_default import bilevel_default
from churnsift.core.settings import Settings
from churnsift.core.study.model_table import score_model_table
from support import churnsift

DEFAULTS = {
    "c1": None,
    "c2": None,
    "max_attributes": None,
    "loss": "hinge",
    "shape": "linear",
    "class_weight": "balanced",
    "scale": "standard",
    "metric": "balanced-accuracy",
    "max_levels": 60,
    "rule": "sign",
    "folds": 1,
    "price": 0.0,
    "require": (),
    "forbid": (),
    "cost": (),  # each NAME=X
    "budget": None,
}
TUNING = ("c1", "c2", "max_attributes", "loss", "shape")
OWN = {"Bilevel": (*TUNING, "metric", "rule", "folds", "price"), "Compare": TUNING}
RULES = ("require", "forbid", "cost", "budget")
PRICES = {"value": 500, "contact_cost": 5, "offer_cost": 50, "save_rate": 0.3, "capacity": None}
SPLIT = {"seed": 0, "validation_share": 0.2, "test_share": 0.2, "split_group": None}


def flags(*options):
    return tuple(
        f"--{name.replace('_', '-')}={value}"
        for given in options
        for name, values in given.items()
        for value in (values if isinstance(values, tuple) else [values])
        if value is not None
    )


@cache
def answer(*arguments):
    """The command's JSON, or None if it refuses."""
    status, out, err = churnsift(*arguments, "--json")
    assert status in (0, 2), err
    return None if status else json.loads(out)


@cache
def own_customers(saved, table):
    analysis = fit(table, like=saved)
    return score_model_table(load_model(saved), analysis._result, table)


@dataclass
class Chosen:
    file: Path
    demo: str | None
    settings: dict = field(default_factory=DEFAULTS.copy)
    split: dict = field(default_factory=SPLIT.copy)
    prices: dict = field(default_factory=PRICES.copy)
    tunings: dict = field(default_factory=lambda: {"Bilevel": {}, "Compare": {}})
    cap: int | None = None  # LP-SVM's rule; `settings` may hold a lower count that was picked
    follows: bool = True  # LP-SVM has not been tuned since its default was chosen
    default: tuple | None = None  # the question that was put to cross-validation, and its answer
    others: dict = field(default_factory=dict)  # controls that the command lacks, by label
    searched: list = field(default_factory=list)  # the bilevel searches' flags
    tab: str = "All sets"  # of LP-SVM
    unfolded: bool = False
    compared: tuple | None = None
    kept: dict | None = None
    kept_split: dict | None = None
    presented: tuple | None = None  # what Present was showing, and the count it was moved to

    @property
    def table(self):
        return read_table(self.file, **self.split)

    @property
    def default_c1(self):
        return 20 / len(self.table.split.train)

    def resplit(self, **options):
        if self.split | options != self.split:
            self.split |= options
            self.searched, self.compared, self.default = [], None, None
            if self.follows:
                self.settings |= {name: DEFAULTS[name] for name in TUNING}

    def on(self, page):
        """The settings that a page shows."""
        settings = self.settings | {name: DEFAULTS[name] for name in OWN.get(page, ())}
        if page == "Bilevel":
            default = bilevel_default(self.table, Settings()).model_dump()
            settings |= {name: default[name] for name in OWN[page]}
        return settings | self.tunings.get(page, {})

    def set(self, page, **values):
        for name, value in values.items():
            (self.tunings[page] if name in OWN.get(page, ()) else self.settings)[name] = value
            self.follows &= page in OWN or name not in TUNING

    def is_model_table(self, page, name):
        """Whether moving a control there and back is the same as leaving it alone."""
        return name in self.tunings[page] if page in OWN else not self.follows

    @property
    def question(self):
        shared = (*RULES, "class_weight", "scale", "max_levels")
        return {name: self.settings[name] for name in shared} | {"max_attributes": self.cap}

    @property
    def shown_cap(self):
        """With a C2 or with costs, no count is a picked one, so any limit is shown as the rule."""
        is_sized = self.settings["c2"] is not None or self.settings["cost"]
        return self.settings["max_attributes"] if is_sized else self.cap

    def set_cap(self, cap):
        self.default = self.default if cap == self.cap else None
        self.cap = cap
        self.set("LP-SVM", max_attributes=cap)

    @property
    def is_default(self):
        return self.default == (self.question, {name: self.settings[name] for name in TUNING})

    def would_be_default(self, settings):
        return replace(self, settings=settings).is_default

    def take_default(self):
        """What the command chooses, if the rules can be met."""
        self.follows = bool(found := self.fit(self.question))
        if found:
            tuning = {name: found["settings"][name] for name in TUNING}
            tuning["c1"] = None if tuning["c1"] == self.default_c1 else tuning["c1"]
            self.settings, self.default = self.settings | tuning, (self.question, tuning)

    def fit(self, settings, *more, split=None):
        options = flags(split or self.split, settings)
        return answer("fit", self.file, *options, "--time-limit=600", *more)

    @property
    def bilevel(self):
        unordered = {name: tuple(sorted(self.settings[name])) for name in RULES[:3]}
        return self.on("Bilevel") | unordered | {"method": "bilevel"}

    @property
    def comparison(self):
        shared = ("c1", "loss", "shape", "class_weight", "scale", "metric", "max_levels", "forbid")
        most = min(self.on("Compare")["max_attributes"] or 10, len(self.table.attributes))
        own = {name: self.on("Compare")[name] for name in shared}
        own["shape"] = own["shape"].replace("pairs", "curves")  # which is what the methods share
        return flags(own, {"max_attributes": most})

    def saved(self, settings, split=None):
        """The command's model file."""
        options = flags(split or self.split, settings)
        saved = self.file.with_name(f"model-{hash(options)}.json")
        if not saved.exists():
            assert churnsift("fit", self.file, *options, f"--out={saved}")[0] == 0
        return saved

    def calls(self):
        """The call list that the kept model gives at the chosen prices."""
        saved = self.saved(self.kept, self.kept_split)
        plan = CampaignPlan.of(own_customers(saved, self.file), Economics(**self.prices))
        return plan.listing(plan.order[: plan.best])
