import numpy as np

from viewshift.numerics.folds import stratified_folds


def test_folds_hold_out_each_row_once_and_spread_each_class():
    labels = np.array([0, 1, 0, 2, 1, 0, 0, 1, 0, 0])
    folds = np.array(list(stratified_folds(labels, 3)))
    assert (folds.sum(axis=0) == 1).all()
    assert [np.bincount(labels[fold])[:2].tolist() for fold in folds] == [[2, 1]] * 3
