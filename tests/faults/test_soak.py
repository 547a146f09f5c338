"""A moment of the load that `nox -s soak` keeps up for ten minutes."""

from tests.faults.soak import CALLERS, LISTENERS, grown, soak


def test_mixed_load_meets_no_error(cluster_or_none):
    crowd = dict.fromkeys(CALLERS | LISTENERS, 3) | {"stdio": 1}
    done, diagnosis, _ = soak(cluster_or_none, 1, 1, crowd, sample=lambda _: None)
    assert all(done[kind] for kind in crowd)
    assert diagnosis.changes > done["writes"] > 0


def test_a_leak_counts_as_growth_and_warming_up_does_not():
    samples = [{"MB": 100 + second / 10, "threads": min(second, 20), "files": 50} for second in range(600)]
    assert grown(samples) == ["MB"]
