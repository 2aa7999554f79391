"""Small random problems, and their answers by brute force."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from churnsift.core.features.bases import bases_of
from churnsift.core.features.dataset import Dataset, Sample
from churnsift.core.features.encoding import Encoding, NumberCode
from churnsift.core.features.packed import Packed
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.selection.rules import Rules
from churnsift.core.settings import Settings
from churnsift.core.table.values.numeric import Units

FLAVOURS = ("plain", "categories", "twins", "repeats", "separable", "noise", "wide")


def random_frame(seed, flavour, rows=90, size=6):
    rng = np.random.default_rng(seed)
    rows = 14 if flavour == "wide" else rows
    hidden = rng.normal(size=(rows, size)) + rng.normal(size=(rows, 1)) * rng.random()
    if flavour == "twins":
        hidden[:, -1], hidden[:, 1] = hidden[:, 0], -hidden[:, 2]
    if flavour == "repeats":
        hidden = hidden[rng.integers(rows // 5, size=rows)]
    frame = pd.DataFrame(hidden, columns=[f"a{j:02}" for j in range(size)])
    for j in range({"categories": size, "wide": size - 1, "plain": 2, "noise": 3}.get(flavour, 0)):
        codes = np.digitize(hidden[:, j], np.sort(rng.normal(size=rng.integers(1, 4))))
        frame[f"a{j:02}"] = pd.Categorical([f"level {code}" for code in codes])
    risk = hidden @ (rng.normal(size=size) * (rng.random(size) < 0.7)) * (flavour != "noise")
    risk += rng.normal(size=rows) * (1e-6 if flavour == "separable" else 1.0)
    y = np.where(risk > np.quantile(risk, 0.8 if flavour == "noise" else 0.6), 1.0, -1.0)
    y[[0, 1, -2, -1]] = y[[0, 1, -2, -1]] if flavour == "separable" and _both(y) else [1, -1, 1, -1]
    return frame, y


def _both(y):
    cut = 2 * len(y) // 3
    return len(set(y[:cut])) == len(set(y[cut:])) == 2


def random_task(seed, flavour="plain", rules=None, rows=90, size=6, **settings):
    frame, y = random_frame(seed, flavour, rows, size)
    cut, chosen = 2 * len(y) // 3, Settings(**settings)
    encoding = Encoding.learn(frame[:cut], chosen.preparation)
    parts = (Sample(encoding.matrix(frame[p]), y[p]) for p in (slice(cut), slice(cut, None)))
    return SelectionProblem(
        Dataset(encoding, *parts), chosen, rules or Rules.free(size, chosen.max_attributes)
    )


@st.composite
def random_rules(draw, size):
    order = draw(st.permutations(range(size)))
    required = tuple(sorted(order[: draw(st.integers(0, 2))]))
    forbidden = tuple(sorted(order[size - draw(st.integers(0, 2)) :]))
    prices = st.sampled_from([0.0, 0.1, 0.2, 0.3, 1.0, 1.0, 2.5])
    costs = draw(st.just((1.0,) * size) | st.just((2.0,) * size) | st.tuples(*[prices] * size))
    spent = sum(costs[j] for j in required)
    budget = draw(
        st.none() | st.sampled_from([0.3, 1.0, 2.6, 4.0]).map(lambda extra: round(spent + extra, 6))
    )
    cap = draw(st.none() | st.integers(max(len(required), 1), size))
    return Rules(costs, required, forbidden, budget, cap)


@st.composite
def problems(draw, ruled=False, size=6, shapes=("linear", "linear", "curves"), **more):
    return random_task(
        draw(st.integers(0, 10_000)),
        draw(st.sampled_from(FLAVOURS)),
        draw(random_rules(size)) if ruled else None,
        size=size,
        c1=draw(st.sampled_from([0.003, 0.05, 0.3, 1.0, 30.0])),
        loss=draw(st.sampled_from(["hinge", "hinge", "squared"])),
        shape=draw(st.sampled_from(shapes)),
        class_weight=draw(st.sampled_from(["balanced", "none"])),
        **{name: draw(strategy) for name, strategy in more.items()},
    )


@st.composite
def monotone_tasks(draw, **more):
    """Each number may have a direction, which is as often against the data as with it."""
    problem = draw(problems(**more))
    codes = enumerate(problem.dataset.encoding.codes)
    ways = {j: draw(st.integers(-1, 1)) for j, code in codes if isinstance(code, NumberCode)}
    rising, falling = (tuple(j for j in ways if ways[j] == way) for way in (1, -1))
    return SelectionProblem(
        problem.dataset, problem.settings, replace(problem.rules, rising=rising, falling=falling)
    )


def allowed_sets(rules):
    """Written from the rules' plain meaning, not with their own methods."""
    size = len(rules.costs)
    for count in range(min(size, rules.max_attributes or size) + 1):
        for chosen in combinations(range(size), count):
            affordable = rules.budget is None or cost(rules, chosen) <= rules.budget + 1e-9
            if (
                affordable
                and set(rules.required) <= set(chosen)
                and not set(chosen) & set(rules.forbidden)
            ):
                yield chosen


def cost(rules, chosen):
    return round(sum(rules.costs[j] for j in chosen), 9)


def all_objectives(problem):
    return {chosen: problem.solver.fit(chosen).objective for chosen in allowed_sets(problem.rules)}


TARGETS = ("plain", "heavy tails", "mostly zero", "exact", "constant", "within the tube")


def number_task(seed, target, flavour="plain", rules=None, size=5, packed=False, **options):
    frame, rng = random_frame(seed, flavour, size=size)[0], np.random.default_rng(seed)
    options |= {"epsilon": 9.0} if target == "within the tube" else {}
    chosen, cut = Settings(task="regression", **options), 2 * len(frame) // 3
    encoding = Encoding.learn(frame[:cut], chosen.preparation)
    x = encoding.matrix(frame)
    signal = x @ (rng.normal(size=x.shape[1]) * (rng.random(x.shape[1]) < 0.7)) + x[:, -1]
    amounts = {
        "heavy tails": np.exp(signal / 2) + rng.standard_cauchy(len(x)) ** 2,
        "mostly zero": np.maximum(signal - np.quantile(signal[:cut], 0.7), 0),
        "exact": signal,
        "constant": np.full(len(x), 0.1),
    }.get(target, 500 + 40 * (signal + rng.normal(size=len(x))))
    w = rng.choice([0.5, 1.0, 4.0], len(x)) if seed % 3 == 0 else np.ones(len(x))
    units = Units.learn(amounts[:cut], w[:cut], amounts[0])
    if packed and chosen.shape != "linear":
        x = Packed.of(x, [bases_of(code).fine for code in encoding.codes])
    rows = Sample(x, units.standardise(amounts), w, units)
    dataset = Dataset(
        replace(encoding, units=units), rows.rows(slice(cut)), rows.rows(slice(cut, None))
    )
    return SelectionProblem(dataset, chosen, rules or Rules.free(size))


@st.composite
def number_tasks(draw, shapes=("linear", "linear", "curves"), **fixed):
    problem = number_task(
        draw(st.integers(0, 10_000)),
        draw(st.sampled_from(TARGETS[:4] * 3 + TARGETS[4:])),
        draw(st.sampled_from(FLAVOURS)),
        draw(st.none() | random_rules(5)),
        packed=draw(st.booleans()),
        c1=draw(st.sampled_from([0.003, 0.3, 1.0, 30.0])),
        epsilon=draw(st.sampled_from([0.0, 0.1, 0.7])),
        loss=draw(st.sampled_from(["hinge", "squared"])),
        shape=draw(st.sampled_from(shapes)),
        **fixed,
    )
    numbers = [
        j for j, own in enumerate(problem.dataset.encoding.codes) if isinstance(own, NumberCode)
    ]
    rising = tuple(numbers[:1]) * draw(st.booleans())
    return SelectionProblem(
        problem.dataset, problem.settings, replace(problem.rules, rising=rising)
    )
