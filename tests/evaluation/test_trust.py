import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from churnsift.core.base.control import Control
from churnsift.core.base.pool import Pool
from churnsift.core.evaluation.cross_validation import fold_problem
from churnsift.core.evaluation.stability import stability
from churnsift.core.features.folds import fold_rows
from churnsift.core.schema.options import TableOptions
from churnsift.core.settings import Settings
from churnsift.core.study.study import Study
from churnsift.core.table.demos import DEMOS
from churnsift.core.table.load import load_table
from support import INPUTS, cross_validated


@pytest.fixture(scope="module")
def valley():
    """Churn is high at both ends of `age`, which no straight line can follow."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 4)), columns=["age", "calls", "noise", "static"])
    risk = 1.5 * frame["age"] ** 2 + frame["calls"] + rng.logistic(size=1500)
    return load_table(frame.assign(churn=risk > 2.5))


@pytest.mark.parametrize("key", list(DEMOS))
def test_the_demos_true_drivers_are_recovered(key):
    demo = DEMOS[key]
    table = load_table(demo.make(), demo.options)
    settings = Settings(max_attributes=len(demo.drivers), task=demo.options.task)
    result = Study(table, settings).run().result()
    assert result.selection.certificate.proven
    assert set(result.attributes) == set(demo.drivers)
    found = stability(table, settings, len(demo.drivers), Control(), Pool())
    assert set(list(found.shares)[: len(demo.drivers)]) == set(demo.drivers)
    assert found.shares[demo.drivers[0]] == 1


def test_noise_is_unstable():
    found = stability(
        load_table(INPUTS / "pure_noise.csv"), Settings(method="bilevel"), 2, Control(), Pool()
    )
    assert found.resamples == 40
    assert len(found.shares) > 6


def test_cross_validation_is_scikit_learns_with_scaling_inside_the_folds(valley):
    point = cross_validated(valley, Settings(c1=0.05))
    x, y, scores = valley.frame.drop(columns="churn"), valley.churned, []
    for fit, held in fold_rows(valley, 5):
        assert not set(valley.split.test) & {*fit, *held}
        c1 = 0.05 * len(valley.split.train) / len(fit)
        peer = make_pipeline(
            StandardScaler(), SVC(kernel="linear", C=c1, class_weight="balanced", tol=1e-7)
        )
        scores.append(
            roc_auc_score(y[held], peer.fit(x.iloc[fit], y[fit]).decision_function(x.iloc[held]))
        )
    assert point.score(4) == pytest.approx(np.mean(scores), abs=2e-4)


def test_folds_keep_a_customers_rows_together():
    frame = pd.read_csv(INPUTS / "clean.csv").assign(household=np.arange(300) // 3)
    table = load_table(frame, TableOptions(split_group="household"))
    for fit, held in fold_rows(table, 5):
        assert not set(fit // 3) & set(held // 3)


def test_the_folds_inexact_fits_do_not_rank_rows_that_the_hinge_ties():
    table = load_table(DEMOS["subscription"].make())
    settings = Settings(c1=5.0, max_attributes=3)
    point = cross_validated(table, settings)
    for fold, pair in zip(point.folds, fold_rows(table, 5, 0)[::-1], strict=True):
        problem = fold_problem(table, settings, pair)
        exact = {subset: problem.candidate(subset).validation.auc.value for subset in fold.scores}
        assert {subset: found.value for subset, found in fold.scores.items()} == pytest.approx(
            exact, abs=2e-3
        )


def test_a_bilevel_count_is_resampled_at_that_count(valley):
    settings = Settings(method="bilevel", loss="squared", metric="auc", price=0.05)
    found = stability(valley, settings, 3, Control(), Pool())
    assert sum(found.shares.values()) == pytest.approx(3)
