"""Folds of places on a genome."""

import numpy as np
import polars as pl

from epibind.genome.folds import block_folds, chromosome_folds, contiguous_folds, overlap_folds


def places(chroms, starts, length):
    return pl.DataFrame({"chrom": chroms, "start": starts, "end": np.asarray(starts) + length})


def sites_on(counts):
    chroms = np.repeat([f"c{number}" for number in range(len(counts))], counts)
    return places(chroms, np.arange(len(chroms)), 1)


def test_intervals_whose_flanks_touch_share_a_fold_unless_the_chain_is_too_long():
    rng = np.random.default_rng(0)
    pairs = places("c", (np.arange(40)[:, None] * 1000 + [0, 25]).ravel(), 10)
    assert (np.ptp(overlap_folds(pairs, 4, rng, flank=10).reshape(-1, 2), axis=1) == 0).all()
    assert np.ptp(overlap_folds(pairs, 4, rng).reshape(-1, 2), axis=1).any()
    chain = places("c", np.arange(0, 4000, 5), 10)
    assert len(set(overlap_folds(chain, 4, rng))) == 1
    assert np.bincount(overlap_folds(chain, 4, rng, longest=500)).tolist() == [200] * 4


def test_contiguous_folds_follow_the_genome_whatever_the_order_of_rows():
    sites = places(["b", "a", "b", "a", "a", "b"], [9, 5, 1, 1, 9, 5], 1)
    assert contiguous_folds(sites, 3).tolist() == [2, 0, 1, 0, 1, 2]


def test_chromosomes_stay_whole_and_folds_hold_equally_many_sites():
    counts = [30, 25, 20, 15, 15, 10, 5]
    pieces = places(np.repeat([f"c{number}" for number in range(8)], 2), [0, 500] * 8, 500)
    folds = chromosome_folds(pieces, sites_on(counts), 4).reshape(-1, 2)
    assert (folds[:, 0] == folds[:, 1]).all()
    assert np.bincount(folds[:-1, 0], counts).tolist() == [30] * 4


def test_few_or_lopsided_chromosomes_make_no_folds():
    for counts in ([10, 10, 10], [50, 20, 20, 10]):
        assert chromosome_folds(sites_on(counts), sites_on(counts), 4) is None


def test_blocks_reach_every_fold_though_the_sites_crowd_in_one_part():
    pieces, sites = places("c", np.arange(200) * 100, 100), places("c", np.arange(32) * 100, 1)
    folds = block_folds(pieces, sites, 4)
    assert np.bincount(folds[:32]).tolist() == [8] * 4
    assert np.count_nonzero(np.diff(folds)) == 15
