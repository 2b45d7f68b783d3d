import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from qg_root.models.validation import FLAVOURS, _with_errors, flavour_class, performance

SCORES = st.lists(st.sampled_from([0.1, 0.3, 0.5, 0.9]), min_size=1, max_size=30)


def score(quarks, gluons):
    classes = flavour_class(np.array([2] * len(quarks) + [21] * len(gluons)))
    return performance(np.array(quarks + gluons), np.eye(len(FLAVOURS))[classes].T)


@given(SCORES, SCORES)
def test_auc_and_accuracy_with_ties(quarks, gluons):
    found = score(quarks, gluons)
    wins = stats.mannwhitneyu(quarks, gluons, method="exact").statistic
    assert found.auc == pytest.approx(wins / len(quarks) / len(gluons))
    right = sum(p >= 0.5 for p in quarks) + sum(p < 0.5 for p in gluons)
    assert found.accuracy == pytest.approx(right / len(quarks + gluons))


def test_rejection_passes_tied_jets_at_random():
    # Half of the quarks: the one at 0.9, and a third of the jets at 0.6.
    assert score([0.9, 0.6, 0.6, 0.6], [0.6, 0.1, 0.1, 0.1]).rejection == pytest.approx(12)


def test_errors_match_the_scatter_of_toys():
    random = np.random.default_rng(1)
    toys = [
        score(*(list(1 / (1 + np.exp(-random.normal(m, 1, 200)))) for m in (0.7, -0.7)))
        for _ in range(300)
    ]
    jets = np.array([200.0, 0, 0, 200, 0])
    found = _with_errors(toys[0], jets, jets)
    assert found.auc_error == pytest.approx(np.std([toy.auc for toy in toys]), rel=0.2)
    assert found.accuracy_error == pytest.approx(np.std([toy.accuracy for toy in toys]), rel=0.2)


def test_one_class_alone_has_no_performance():
    assert score([0.2, 0.7], []) is None
