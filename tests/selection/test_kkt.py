import itertools
from dataclasses import replace

import highspy
import numpy as np
import pandas as pd
import pytest

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.base.notices import as_flag
from churnsift.core.schema.options import TableOptions
from churnsift.core.selection.bilevel.followers import leaders_model
from churnsift.core.selection.kkt import bounds, milp
from churnsift.core.selection.kkt.sample import sample_problem
from churnsift.core.selection.methods import select
from churnsift.core.selection.prepare import make_problem
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.table.load import load_table
from support import INPUTS, shared

PRINTED = Settings(method="bilevel-kkt", rule="margin")


def small_table(seed, rows=14, names=("a", "b", "c", "d")):
    """Two numbers that matter, a whole number and a category, which put rows on the margin."""
    random, total = np.random.default_rng(seed), rows + 16
    churn = np.arange(total) % 5 < 2
    cells = [
        random.normal(size=total) + 3.0 * churn,
        random.normal(size=total) - 3.0 * churn,
        random.integers(0, 3, total) + churn,
        random.choice(["x", "y", "z"], total),
    ]
    frame = pd.DataFrame(dict(zip(names, cells, strict=True)))
    frame["churn"] = churn.astype(int)
    frame["part"] = ["train"] * rows + ["validation"] * 11 + ["test"] * 5
    options = TableOptions(target="churn", split_column="part", keep=tuple(names))
    return load_table(frame, options)


def search(problem):
    return select(
        SelectionProblem(problem.dataset, problem.settings.replace(method="bilevel"), problem.rules)
    )


@pytest.mark.parametrize(
    ("seed", "changes"),
    list(
        enumerate(
            [
                {},
                {"metric": "accuracy", "class_weight": "none", "c1": 1.0},
                {"c1": 10.0, "scale": "none"},
                {"c1": 0.2},
                {"max_attributes": 1},
                {"require": ("d",)},
                {"forbid": ("a",), "metric": "accuracy"},
                {"costs": {"a": 2.5, "b": 0.1, "c": 0.2}, "budget": 0.3},
            ]
        )
    ),
)
def test_it_agrees_with_the_search(seed, changes):
    problem = make_problem(small_table(seed), PRINTED.replace(**changes))
    ours, searched = milp.solve(problem, Control()), search(problem)
    assert ours.certificate.proven and ours.certificate.ended == "finished"
    assert ours.certificate.value == pytest.approx(searched.certificate.value, abs=1e-9)
    chosen, rules = ours.model.attributes, problem.rules
    assert len(chosen) == len(searched.model.attributes) > 0
    assert rules.allows(chosen) and set(rules.required) <= set(chosen) <= set(rules.allowed)


@pytest.mark.parametrize("c1", [0.01, 1.0, 100.0])
@pytest.mark.parametrize("seed", range(4))
def test_no_follower_breaks_a_big_m_bound(seed, c1):
    weights = "none" if seed % 2 else "balanced"
    problem = make_problem(small_table(seed, rows=25), PRINTED.replace(c1=c1, class_weight=weights))
    data, train, validation = (
        bounds.derive(problem),
        problem.dataset.train,
        problem.dataset.validation,
    )
    sets = (s for k in range(5) for s in itertools.combinations(range(4), k))
    for fit, side in itertools.product([problem.candidate(s).fit for s in sets], (-1, 1)):
        fit = replace(fit, intercept=fit.intercept + side * fit.leeway)
        margins = train.y * fit.scores(train.x)
        assert np.all(np.abs(fit.weights[data.columns]) <= data.max_weight + 1e-7)
        assert np.all(
            (1 - margins <= data.max_slack + 1e-7) & (margins - 1 <= data.max_surplus + 1e-7)
        )
        assert np.all(1 - validation.y * fit.scores(validation.x) <= data.max_shortfall + 1e-7)


def test_the_lp_file_solves_to_the_same_score_whatever_the_names(tmp_path):
    names = ("a\nend\nmin", "*\\ b >= 1 \\*", "客户" * 200, "subject to")
    problem = make_problem(small_table(0, names=names), PRINTED.replace(metric="accuracy"))
    text = milp.lp_file(problem)
    assert text.isascii() and max(map(len, text.splitlines())) < 255
    (tmp_path / "model.lp").write_text(text)
    highs = highspy.Highs()
    highs.silent()
    assert highs.readModel(str(tmp_path / "model.lp")) == highspy.HighsStatus.kOk
    highs.run()
    best = search(problem).model
    expected = 5 * best.validation.correct - len(best.attributes)
    assert highs.getInfo().objective_function_value == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"rule": "sign"}, "--rule margin"),
        ({"loss": "squared"}, "--loss hinge"),
        ({"metric": "auc"}, "--metric balanced-accuracy"),
        ({"folds": 3}, "--folds 1"),
        ({"c1": 1e6}, "lower C1"),
    ],
)
def test_other_settings_are_refused_with_the_remedy(changes, remedy):
    problem = make_problem(small_table(0), PRINTED.replace(**changes))
    assert remedy in milp.refusal(problem).notice.worded(as_flag)
    for use in (milp.lp_file, lambda problem: milp.solve(problem, Control())):
        with pytest.raises(InputError, match="single-level model"):
            use(problem)


def test_a_large_table_is_refused():
    with pytest.raises(InputError, match=r"180 training rows.*method='bilevel'"):
        Study(load_table(INPUTS / "clean.csv"), PRINTED).run().result()


def test_an_unfinished_solve_proves_nothing():
    problem = make_problem(small_table(1, rows=90), PRINTED.replace(require=("c",)))
    stopped = Control()
    stopped.stop()
    for control, ended in ((stopped, "stopped"), (Control().within(0), "time limit")):
        selection = milp.solve(problem, control)
        assert (selection.certificate.proven, selection.certificate.ended) == (False, ended)
        assert selection.model.attributes == (2,)
        assert selection.certificate.bound >= search(problem).certificate.value


def test_a_stop_reaches_highs_while_it_runs():
    class Impatient(Control):
        looks = 0

        @property
        def stopped(self):
            self.looks += 1
            return self.looks > 2

    certificate = milp.solve(
        make_problem(small_table(1, rows=90), PRINTED), Impatient()
    ).certificate
    assert (certificate.proven, certificate.ended) == (False, "stopped")


def test_an_answer_that_the_exact_fit_contradicts_is_not_proven(monkeypatch):
    monkeypatch.setattr(milp, "leaders_model", lambda problem, _: leaders_model(problem, ()))
    certificate = milp.solve(make_problem(small_table(0), PRINTED), Control()).certificate
    assert not certificate.proven and certificate.bound is None


@pytest.mark.parametrize("name", ["huge_units", "few_churners", "category_drives", "pure_noise"])
def test_any_table_has_a_sample_that_is_accepted(name):
    settings = Settings(loss="squared", metric="auc", scale="none", c1=50.0)
    problem = make_problem(load_table(INPUTS / f"{name}.csv"), settings)
    sample, again, other = (sample_problem(problem, seed=seed) for seed in (0, 0, 1))
    assert milp.refusal(sample) is None
    assert np.array_equal(sample.dataset.train.x, again.dataset.train.x)
    assert not np.array_equal(sample.dataset.train.x, other.dataset.train.x)
    assert len(sample.dataset.train.y) == 30 and (sample.dataset.train.y > 0).sum() >= 6


def test_a_real_tables_sample_keeps_the_rules_and_agrees_with_the_search():
    settings = Settings(require=("Age",), forbid=("Complains",), max_attributes=2)
    problem = make_problem(load_table(shared("data/churn/iranian.csv")), settings)
    sample = sample_problem(problem, rows=20, validation_rows=14)
    assert "Complains" not in sample.dataset.names
    ours = milp.solve(sample, Control())
    assert ours.certificate.proven and "Age" in sample.names(ours.model.attributes)
    assert ours.certificate.value == pytest.approx(search(sample).certificate.value)
