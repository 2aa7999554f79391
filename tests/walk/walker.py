"""The actions of a walk. Each does what a person would, and notes what it chose."""

import random

import pandas as pd
from playwright.sync_api import expect

from churnsift.core.schema.display import tidy
from walk import checks
from walk.checks import C1, C2, CAP, METRIC_BOXES, METRICS, PRICE_BOXES, SEGMENTS, number
from walk.chosen import DEFAULTS, OWN, TUNING, answer, flags

# Where a key went, since the slider may be replaced a moment later.
SPY = """addEventListener('keydown', ({target}) => {
  window.pressed = {target, before: target.ariaValueText, step: +target.value};
}, true);
// Where the explorer was last let go, if that was not where it was taken hold of.
const at = () => document.querySelector('.cs-explorer')?.link.explorer.state.at;
let taken;
for (const start of ['keydown', 'pointerdown']) addEventListener(start, () => taken = at(), true);
for (const end of ['keyup', 'pointerup']) addEventListener(end, () => {
  if (JSON.stringify(at()) != JSON.stringify(taken)) window.letGo = at();
}, true)"""
PRESSED = """() => {
  const {target, before, step} = window.pressed;
  return [target.ariaLabel, before, target.ariaValueText, step, +target.min, +target.max];
}"""
# Where the explorer stands once it has drawn the last action: its position, and C1's handle.
POSITION = """async () => {
  await new Promise(requestAnimationFrame);
  const root = document.querySelector('.cs-explorer');
  return [root.link.explorer.state.at, +root.querySelector('[type=range]').value];
}"""
FOLDS = {"LP-SVM": ("Your rules", "More options"), "Bilevel": ("Your rules", "More options")}


class Walker:
    def __init__(self, dashboard, chosen, page, seed):
        self.dashboard, self.chosen, self.trail = dashboard, chosen, [page]
        self.page, self.random = dashboard.page, random.Random(seed)
        self.names = [column.name for column in chosen.table.attributes]
        self.page.evaluate(SPY)
        self.history = self.page.evaluate("history.length")

    @property
    def here(self):
        return self.trail[-1]

    def walk(self, sequences):
        """Visit every page, and on each make this many sequences of actions."""
        self.check()
        others = self.random.sample(["Data", "Bilevel", "Compare", "Present"], 4)
        for page in ["LP-SVM", *others[:2], "Campaign", *others[2:]]:
            self.burst()
            self.go(page)
            self.check()
            for _ in range(sequences):
                self.burst()
                self.check()
                self.slow_action()
                self.check()
            if page == "LP-SVM":
                self.keep()
        self.back()
        self.check()

    def check(self):
        checks.check(self.dashboard, self.chosen, self.here)
        assert self.page.evaluate("history.length") <= self.history + len(self.trail)

    def do(self, action):
        print(self.here, action.__name__, flush=True)
        action()

    def burst(self):
        """A few actions, without waiting for any answer."""
        shared = [self.segment, self.metric]
        selectors = [*shared, self.c1, self.c1, self.cap, self.rule, self.budget, self.levels]
        actions = {
            "Data": [self.seed, self.share, self.split],
            "LP-SVM": [*selectors, self.c2, self.c2, self.on_map, self.tab],
            "Bilevel": [*selectors, self.folds],
            "Compare": [*shared, self.most, self.measure],
            "Campaign": [self.price, self.price, self.capacity] if self.chosen.kept else [],
            "Present": [self.drag] if checks.picture(self.dashboard) else [],
        }[self.here]
        for fold in FOLDS.get(self.here, ["More options"] * (self.here == "Compare")):
            self.dashboard.unfold(fold)
        self.chosen.unfolded |= self.here in FOLDS
        for _ in range(self.random.randint(1, 4) if actions else 0):
            self.do(self.random.choice(actions))
            self.page.wait_for_timeout(self.random.choice([0, 0, 100, 300]))

    def slow_action(self):
        """One that depends on what the page shows, or that the page answers by moving controls."""
        actions = {
            "LP-SVM": [self.point, self.point, self.published, self.cost, self.recommended],
            "Bilevel": [self.search, self.search, self.published],
            "Compare": [self.compare],
            "Campaign": [self.type_and_download] if self.chosen.kept else [],
        }.get(self.here)
        if actions:
            self.do(self.random.choice(actions))

    def set(self, **values):
        self.chosen.set(self.here, **values)

    # Pages

    def go(self, page):
        print("go", page, flush=True)
        if page != self.here:
            self.page.get_by_role("link", name=page, exact=True).first.click()
            self.trail.append(page)

    def back(self):
        self.page.go_back()
        self.trail.append(self.trail[-2])

    def tab(self):
        name = self.random.choice(["Errors", "All sets"])
        tabs = self.page.get_by_role("tab", name=name)  # none while rules conflict
        # Streamlit disables a tab for an instant while it redraws the row.
        if tabs.evaluate_all("ts => ts.filter(t => !t.ariaDisabled).map(t => t.click()).length"):
            self.chosen.tab = name

    # Sliders

    def keys(self, label, keys):
        """Press keys on a slider, and return what its thumb read after the last that moved it."""
        self.dashboard.focus(label)
        last = None
        for key in keys:
            self.page.keyboard.press(key)
            target, before, after, step, low, high = self.page.evaluate(PRESSED)
            assert target == label, f"the keyboard went to {target}"
            assert after != before or step == (high if key == "ArrowRight" else low)
            last = after if after != before else last
            self.page.wait_for_timeout(self.random.choice([0, 50, 300]))
        print("  ", keys, last, flush=True)
        return number(last)

    def arrows(self, there_and_back=True):
        keys = self.random.sample(["ArrowLeft", "ArrowRight"], 2)
        back = self.random.randint(0, 2) * there_and_back
        return [keys[0]] * self.random.randint(1, 3) + [keys[1]] * back

    def explore(self, act):
        """Move the explorer with `act`, which gets a function that gives its position."""
        chosen = self.chosen
        if chosen.settings["require"]:  # rules that conflict take the explorer off the page
            self.dashboard.settle()
            if not self.page.locator(".cs-explorer").count():
                return
        self.dashboard.focus(C1)
        self.page.evaluate("window.letGo = null")
        act(lambda: self.page.evaluate(POSITION))
        print("  ", at := self.page.evaluate("letGo"), flush=True)
        if at:
            chosen.set_cap(chosen.shown_cap)
            count = at["size"] and min(at["size"], chosen.cap or at["size"])
            c1 = None if at["c1"] == chosen.default_c1 else at["c1"]
            self.set(c1=c1, c2=at["c2"], max_attributes=count or chosen.cap)

    def explorer_keys(self, label, keys):
        def press(position):
            self.dashboard.focus(label)
            c1 = position()[1]
            for key in keys:
                self.page.keyboard.press(key)
                c1 += (label == C1) * (1 if key == "ArrowRight" else -1)
                self.page.wait_for_timeout(self.random.choice([0, 50, 300]))
                assert position()[1] == c1, "C1's handle was lost"

        self.explore(press)

    def on_map(self):
        def drag(_):
            (plane := self.page.locator(".cs-map svg")).scroll_into_view_if_needed()
            box, mouse = plane.bounding_box(), self.page.mouse
            for step in (mouse.down, mouse.up):  # further out, proofs take long
                x, y = self.random.uniform(0.45, 0.62), self.random.uniform(0.15, 0.45)
                mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
                step()

        self.explore(drag)

    def c1(self):
        settings, default = self.chosen.on(self.here), self.chosen.default_c1
        keys = self.arrows(self.chosen.is_model_table(self.here, "c1"))
        ratio = (settings["c1"] or default) / default
        if not 0.05 < ratio < 20:  # further out, proofs take long
            keys = ["ArrowRight" if ratio < 1 else "ArrowLeft"] * 2
        if self.here == "LP-SVM":
            self.explorer_keys(C1, keys)
        elif c1 := self.keys(C1, keys):
            self.set(c1=None if c1 == float(f"{default:.3g}") else c1)

    def c2(self):
        self.explorer_keys(C2, self.arrows())

    def cap(self, *caps):
        now = (
            self.chosen.shown_cap
            if self.here == "LP-SVM"
            else self.chosen.bilevel["max_attributes"]
        )
        cap = self.type(CAP, *(cap for cap in caps or (None, 2, 3, 5) if cap != now))
        if self.here == "LP-SVM":
            self.chosen.set_cap(cap)
        else:
            self.set(max_attributes=cap)

    def share(self):
        name = self.random.choice(["validation_share", "test_share"])
        key = "ArrowLeft" if self.chosen.split[name] > 0.2 else "ArrowRight"
        self.chosen.resplit(**{name: self.keys(name.replace("_", " ").capitalize(), [key]) / 100})

    def drag(self):
        counts, now, _ = checks.picture(self.dashboard)
        count = self.random.choice(counts)
        self.dashboard.drag_count(counts.index(count) / max(len(counts) - 1, 1))
        if count != now:
            self.chosen.presented = checks.presenting(self.chosen), count

    # Clicks

    def segment(self):
        count = {"Compare": 2, "LP-SVM": 4, "Bilevel": 5}[self.here]
        name = self.random.choice(list(SEGMENTS)[:count])
        label, texts = SEGMENTS[name]
        if name == "scale" and self.random.random() < 0.7:  # unscaled proofs take long
            return
        value = next(value for value in texts if value != self.chosen.on(self.here)[name])
        group = self.page.get_by_role("radiogroup", name=label, exact=True)
        group.get_by_role("radio", name=texts[value]).click()
        self.set(**{name: value})

    def metric(self):
        now = self.chosen.on(self.here)["metric"]
        self.set(metric=(metric := self.random.choice([own for own in METRICS if own != now])))
        self.dashboard.choose(METRIC_BOXES[self.here], METRICS[metric])

    def measure(self):
        self.chosen.others["Score on test rows"] = text = self.random.choice(["AUC", "Recall"])
        self.dashboard.choose("Score on test rows", text)

    def split(self):
        group = None if self.chosen.split["split_group"] else self.chosen.table.identifier
        self.dashboard.choose("Split", f"By customer: {group}" if group else "At random")
        self.chosen.resplit(split_group=group)

    def rule(self):
        name, label = self.random.choice([("require", "Must be in"), ("forbid", "Must not be in")])
        listed, attribute = self.chosen.settings[name], self.random.choice(self.names[:5])
        if len(listed) == 2 or attribute in listed:
            box = self.page.get_by_test_id("stMultiSelect").filter(has=self.dashboard.box(label))
            box.get_by_role("button", name=f"Remove {tidy(listed[0])}", exact=True).click()
            self.chosen.settings[name] = listed[1:]
        else:
            self.dashboard.choose(label, tidy(attribute))
            self.chosen.settings[name] = (*listed, attribute)
        if self.dashboard.box(label).get_attribute("aria-expanded") == "true":
            self.dashboard.box(label).press("Tab")

    # Typing

    def type(self, label, *values, then=("Enter", "Tab", None)):
        value, key = self.random.choice(values), self.random.choice(then)
        self.dashboard.type(label, "" if value is None else value, key)
        if key is None and len(then) > 1:
            self.dashboard.box(label).blur()
        return value

    def budget(self):
        self.chosen.settings["budget"] = self.type("Budget", None, None, 3, 4.5)

    def levels(self):
        self.chosen.settings["max_levels"] = self.type("Most levels of a category", 60, 2)

    def folds(self):
        self.set(folds=self.type("Folds", *{1, 2} - {self.chosen.on(self.here)["folds"]}))

    def seed(self):
        self.chosen.resplit(seed=self.type("Seed", *range(self.chosen.split["seed"] + 1, 99)[:3]))

    def most(self):
        self.set(max_attributes=self.type("Up to this many attributes", 2, 3, 4))

    def price(self):
        name = self.random.choice([*PRICE_BOXES, "save_rate"])
        if name == "save_rate":
            self.chosen.prices[name] = self.type("Save rate, %", 12.5, 40, 57) / 100
        else:
            values = (400, 900, 1250.5) if name == "value" else (0, 2.5, 20)
            self.chosen.prices[name] = self.type(PRICE_BOXES[name], *values)

    def capacity(self):
        self.chosen.prices["capacity"] = self.type("Capacity", None, 25, 300)

    # Slow actions

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).first

    def point(self):
        settings = self.chosen.settings
        if self.chosen.fit(settings) is None or settings["cost"]:
            return
        counts = self.dashboard.chart("scores")[0]["x"]
        position = self.random.randrange(min(len(counts), 7))
        wanted = self.chosen.fit(settings | {"c2": None, "max_attributes": counts[position]})
        self.dashboard.click_point("scores", 0, position)
        at = self.page.evaluate(POSITION)[0]
        if (at["c2"], at["size"] or self.chosen.shown_cap) != (
            settings["c2"],
            settings["max_attributes"],
        ):
            self.chosen.set_cap(self.chosen.shown_cap)
            self.set(c2=at["c2"], max_attributes=at["size"] or self.chosen.cap)
        assert self.chosen.fit(settings)["attributes"] == wanted["attributes"]

    def published(self):
        settings = self.chosen.on(self.here)
        if self.here == "LP-SVM" and self.chosen.fit(settings) is None:
            return
        plain = {name: DEFAULTS[name] for name in OWN.get(self.here, TUNING)}
        if self.here == "LP-SVM":
            plain["max_attributes"] = self.chosen.cap
        expect(self.button("As published")).to_be_enabled(enabled=settings | plain != settings)
        if settings | plain != settings:
            self.button("As published").click()
            self.set(**plain)

    def cost(self):
        row, cost = self.random.randrange(4), self.random.choice([1.0, 0.5, 2.5])
        self.dashboard.edit_cell("costs", row, 1, cost)
        name, settings = self.names[row], self.chosen.settings
        others = [entry for entry in settings["cost"] if entry.rpartition("=")[0] != name]
        settings["cost"] = tuple(others + [f"{name}={cost}"] * (cost != 1))

    def recommended(self):
        if self.chosen.fit(self.chosen.settings) is None:
            return
        expect(self.button("Recommended")).to_be_enabled(enabled=not self.chosen.is_default)
        if not self.chosen.is_default:
            self.button("Recommended").click()
            self.chosen.take_default()

    def keep(self):
        found = self.chosen.fit(self.chosen.settings)
        useful = found and found["test"]["intervals"]["auc"][0] > 0.6
        if useful and self.page.get_by_role("button", name="Keep this model").count():
            self.button("Keep this model").press("Enter")
            expect(self.button("Kept: go to Campaign")).to_be_visible()
            self.chosen.kept = dict(self.chosen.settings)
            self.chosen.kept_split = dict(self.chosen.split)

    def search(self):
        if (self.chosen.bilevel["max_attributes"] or 99) > 3:  # or the search takes long
            self.cap(3)
            self.check()
        asked = self.chosen.bilevel
        can_start = asked not in self.chosen.searched[-10:] and bool(self.chosen.fit(asked))
        expect(self.button("Start the search")).to_be_enabled(enabled=can_start)
        if can_start:
            self.button("Start the search").click()
            self.chosen.searched.append(asked)

    def compare(self):
        chosen = self.chosen
        # RFE is quickest.
        for method in ("Bilevel", "LP-SVM", "LP-SVM, pairs", "L1 logistic", "Decision tree"):
            if chosen.others.get(method, True):
                self.page.get_by_test_id("stSidebar").get_by_text(method, exact=True).click()
                chosen.others[method] = False
        chosen.others["Seconds for each method"] = self.type("Seconds for each method", 600)
        self.check()
        if chosen.compared != chosen.comparison:
            self.button("Run the comparison").click()
            chosen.compared = chosen.comparison
            self.check()
        options = *flags(chosen.split), *chosen.comparison, "--method=rfe", "--time-limit=600"
        records = pd.DataFrame(answer("compare", chosen.file, *options))
        saved = pd.read_csv(self.dashboard.download("Download CSV").path())
        pd.testing.assert_frame_equal(*(f[["method", "count", "auc"]] for f in (saved, records)))

    def type_and_download(self):
        if self.chosen.calls().empty:
            return
        self.chosen.prices["capacity"] = self.type("Capacity", *range(5, 60), then=[None])
        saved = pd.read_csv(self.dashboard.download("Call list, CSV").path())
        assert saved.iloc[:, 0].tolist() == self.chosen.calls().iloc[:, 0].tolist()
