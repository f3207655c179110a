"""Random folds, and the out-of-fold loop."""

import numpy as np

from epibind.stats.folds import assign_folds, out_of_fold


def test_groups_stay_whole_and_each_fold_gets_its_part_of_the_positives():
    groups = np.repeat(np.arange(400), 3)
    positive = np.arange(1200) % 150 == 0
    for seed in range(5):
        folds = assign_folds(groups, 4, np.random.default_rng(seed), positive=positive)
        assert (np.ptp(folds.reshape(-1, 3), axis=1) == 0).all()
        assert np.bincount(folds[positive]).tolist() == [2] * 4
        assert np.bincount(folds).tolist() == [300] * 4


def test_each_item_is_scored_by_the_other_folds_alone():
    folds, values = np.array([0, 1, 1, 3]), np.array([1.0, 10, 100, 1000])

    def total(trained, tested):
        return np.full(tested.sum(), values[trained].sum())

    assert out_of_fold(folds, total).tolist() == [1110, 1001, 1001, 111]
    assert np.isnan(out_of_fold(folds, total, only=[1, 2])).tolist() == [True, False, False, True]
    assert np.isnan(out_of_fold(np.zeros(4, int), total)).all()
