"""The generator's bits, and the fit of its distributions."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import INTEGERS, USM_TYPES, each, host, needs_cpu, run_python

import usmarray as xp

stats = pytest.importorskip("scipy.stats")
on_gpu_schedule = pytest.mark.gpu_schedule(half=0)

COUNT = 200_000
LEAST_P = 1e-4


@pytest.fixture
def rng():
    return xp.random.default_rng(2024)


def philox(counter, key):
    """The paper's definition, in Python's integers."""
    for _ in range(10):
        first, second = divmod(0xD2511F53 * counter[0], 2**32), divmod(0xCD9E8D57 * counter[2], 2**32)
        counter = second[0] ^ counter[1] ^ key[0], second[1], first[0] ^ counter[3] ^ key[1], first[1]
        key = (key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32
    return counter


def at_state(key, position):
    generator = xp.random.Generator.__new__(xp.random.Generator)
    generator.__setstate__((key, position, 0))
    return generator


@pytest.mark.parametrize(
    "words",
    [
        "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
        "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
        "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
    ],
)
def test_the_reference_gives_the_vectors_of_random123(words):
    numbers = [int(word, 16) for word in words.split()]
    assert list(philox(numbers[:4], numbers[4:6])) == numbers[6:]


@pytest.mark.parametrize(
    ("key", "position"), [([0, 0, 0], 0), ([0xA4093822, 0x299F31D0, 0x03707344], 2**32 - 40)]
)
@on_gpu_schedule
def test_the_bits_are_those_of_philox_on_every_device(key, position):
    places = range(position, position + 96)
    blocks = np.array([philox((i % 2**32, i >> 32, 0, key[2]), key[:2]) for i in places], "u4")

    def in_order(per_block):  # sixteen blocks fill a tile, a row of each of their numbers at a time
        return per_block.reshape(6, 16, -1).transpose(0, 2, 1).ravel()[:150].tolist()

    assert at_state(key, position).integers(0, 2**64, 150, "u8").tolist() == in_order(blocks.view("u8"))
    assert at_state(key, position).random(150, "f4").tolist() == in_order((blocks >> 8) / 2**24)
    doubles = (blocks[:, ::2] >> 5) / 2**27 + (blocks[:, 1::2] >> 6) / 2**53
    assert at_state(key, position).random(150).tolist() == in_order(doubles)
    assert at_state(key, position).uniform(0.1, 0.7, 150).tolist() == in_order(0.1 + (0.7 - 0.1) * doubles)
    scaled = blocks.view("u8").astype(object) * 1000 >> 64
    assert at_state(key, position).integers(-7, 993, 150).tolist() == in_order(scaled - 7)


def test_a_seed_is_hashed_a_word_at_a_time():
    key = [0, 0, 0]
    for word in 5, 1:
        key = list(philox((word, 0, 0xFFFFFFFE, key[2]), key[:2])[:3])
    for seed in 2**32 + 5, [5, 1], np.array([5, 1]), np.uint64(2**32 + 5):
        assert xp.random.default_rng(seed).__getstate__() == (key, 0, 0)


@needs_cpu
@pytest.mark.unsanitized
def test_the_number_of_threads_changes_nothing():
    script = """
        import hashlib
        r = xp.random.default_rng(1)
        drawn = r.random(300_000), r.integers(77, size=300_000), r.gamma(0.5, size=30_000)
        print([hashlib.sha1(x.tobytes()).hexdigest() for x in drawn])
    """
    alone, together = (run_python(script, USMARRAY_DEVICE="cpu", USMARRAY_NUM_THREADS=n) for n in ("1", ""))
    assert alone == together


CONTINUOUS = [
    ("random", (), stats.uniform()),
    ("uniform", (-1e300, 1e300), stats.uniform(-1e300, 2e300)),
    ("standard_normal", (), stats.norm()),
    ("normal", (1e6, 1e-3), stats.norm(1e6, 1e-3)),
    ("lognormal", (2, 30), stats.lognorm(30, scale=np.exp(2))),
    ("exponential", (1e-200,), stats.expon(scale=1e-200)),
    *(("gamma", (a, 2.5), stats.gamma(a, scale=2.5)) for a in (0.02, 0.5, 1, 1.001, 7, 1e4)),
    ("gamma", (1e18, 1), stats.norm(1e18, 1e9)),
    *(("beta", pair, stats.beta(*pair)) for pair in [(0.5, 0.5), (0.02, 3), (1, 1), (2, 1e7), (1e5, 2e5)]),
    *(("chisquare", (df,), stats.chi2(df)) for df in (0.1, 3, 1e5)),
    *(("standard_t", (df,), stats.t(df)) for df in (0.05, 1, 5, 1e9)),
    ("standard_t", (np.inf,), stats.norm()),
]


@pytest.mark.parametrize(("name", "parameters", "law"), CONTINUOUS, ids=[f"{n}{p}" for n, p, _ in CONTINUOUS])
@on_gpu_schedule
def test_a_continuous_distribution_fits(rng, name, parameters, law):
    x = host(getattr(rng, name)(*parameters, size=COUNT))
    assert x.dtype == np.float64 and stats.kstest(x, law.cdf).pvalue > LEAST_P
    assert abs(stats.spearmanr(x[:-16], x[16:]).statistic) < 4 / COUNT**0.5  # which share a block


@each("name", ["random", "standard_normal", "exponential", "lognormal", "gamma", "beta", "standard_t"])
@on_gpu_schedule
def test_single_precision_fits(rng, name):
    parameters, law = {
        "random": ((), stats.uniform()),
        "standard_normal": ((), stats.norm()),
        "exponential": ((2,), stats.expon(scale=2)),
        "lognormal": ((0, 1), stats.lognorm(1)),
        "gamma": ((0.3,), stats.gamma(0.3)),
        "beta": ((2, 5), stats.beta(2, 5)),
        "standard_t": ((3,), stats.t(3)),
    }[name]
    x = host(getattr(rng, name)(*parameters, size=COUNT, dtype=xp.float32))
    assert x.dtype == np.float32 and stats.kstest(x, law.cdf).pvalue > LEAST_P


@each("dtype", ["float32", "float64"])
def test_the_normal_tail_is_there(rng, dtype):
    beyond = int(xp.sum(abs(rng.standard_normal(4_000_000, dtype)) > 4))
    assert stats.binomtest(beyond, 4_000_000, 2 * stats.norm.sf(4)).pvalue > LEAST_P


@each("shape", [1e-3, 1e-30, 1e-320])
def test_a_beta_of_tiny_shapes_is_a_coin(rng, shape):
    x = rng.beta(shape, 3 * shape, COUNT)
    assert xp.all((x >= 0) & (x <= 1)) and stats.binomtest(int(xp.sum(x > 0.5)), COUNT, 0.25).pvalue > LEAST_P


def fits_in_bins(x, law):
    """By Pearson's test, on bins of about equal probability."""
    edges = np.unique(law.ppf(np.linspace(0.0005, 0.9995, 60)))
    expected = np.diff([0, *law.cdf(edges), 1]) * x.size
    counts = np.bincount(np.searchsorted(edges, x), minlength=len(expected))
    assert counts[expected == 0].sum() == 0
    return stats.chisquare(counts[expected > 0], expected[expected > 0]).pvalue > LEAST_P


@each("lam", [0.01, 1, 9.99, 10, 10.5, 33, 1e3, 1e7])
@on_gpu_schedule
def test_poisson_fits(rng, lam):
    assert fits_in_bins(host(rng.poisson(lam, COUNT)), stats.poisson(lam))


@pytest.mark.parametrize(
    ("n", "p"),
    [(1, 0.3), (19, 0.5), (20, 0.5), (25, 0.58), (1000, 0.999), (1000, 0.3), (10**12, 1e-11), (10**7, 0.9)],
)
@on_gpu_schedule
def test_binomial_fits(rng, n, p):
    assert fits_in_bins(host(rng.binomial(n, p, COUNT)), stats.binom(n, p))


def test_huge_counts_are_normal_and_use_every_integer(rng):
    for x, variance in (
        (rng.poisson(2.0**60, COUNT), 2.0**60),
        (rng.binomial(2**62, 0.25, COUNT), 0.75 * 2.0**60),
    ):
        assert stats.kstest(host(x - 2**60), stats.norm(0, variance**0.5).cdf).pvalue > LEAST_P
        assert fits_in_bins(host(x % 16), stats.randint(0, 16))


def test_certain_outcomes(rng):
    results = [rng.poisson(0, 9), rng.binomial(0, 0.5, 9), rng.binomial(7, 1, 9) - 7, rng.gamma(0, 1, 9)]
    results += [rng.normal(3, 0, 9) - 3, rng.exponential(0, 9), rng.integers(4, 4, 9, endpoint=True) - 4]
    assert not any(map(xp.any, results))
    assert all(
        map(xp.isnan, [rng.gamma(np.nan), rng.beta(1, np.nan), rng.standard_t(np.nan), rng.normal(0, np.nan)])
    )


@each("dtype", INTEGERS)
def test_integers_reach_both_ends_of_a_dtype(rng, dtype):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    for start in low, high - 4:
        x = rng.integers(start, start + 5, 500, dtype)
        assert x.dtype == dtype and xp.unique_values(x).tolist() == list(range(start, start + 5))
    whole = host(rng.integers(low, high, 20_000, dtype, endpoint=True)).view("u1")
    assert fits_in_bins(whole, stats.randint(0, 256))


@on_gpu_schedule
def test_a_range_that_does_not_divide_the_bits_has_no_bias(rng):
    """Without rejection, every third number of this range would come twice as often as the others."""
    x = rng.integers(0, 3 << 62, COUNT, xp.uint64)
    assert fits_in_bins(host(x % 3), stats.randint(0, 3)) and fits_in_bins(host(x >> 62), stats.randint(0, 3))


def test_parameters_broadcast(rng):
    means = xp.asarray([[0], [100]])
    for x, want in [
        (rng.normal(means, [1, 2, 3], (4000, 2, 3)), [[0] * 3, [100] * 3]),
        (rng.poisson(means, (4000, 2, 1)), [[0], [100]]),
        (rng.integers(means, [101, 111], (4000, 2, 2)), [[50, 55], [100, 105]]),
        (rng.binomial([10, 100], means / 100 * 0.5, (4000, 2, 2)), [[0, 0], [5, 50]]),
        (rng.gamma(means.T[:, ::-1] + 1, 0.5, (4000, 1, 2)), [[50.5, 0.5]]),
        (rng.uniform(means, 200, (4000, 2, 1)), [[100], [150]]),
    ]:
        np.testing.assert_allclose(host(x.mean(0)), want, rtol=0.04, atol=0.2)
    assert (
        rng.chisquare([1, 2]).shape == (2,) and rng.normal().shape == () and rng.beta(1, 1, (0, 3)).size == 0
    )


@each("usm_type", USM_TYPES)
def test_placement(rng, usm_type):
    queue = xp.Queue()
    scale = xp.ones(3, device=queue, usm_type=usm_type)
    results = [rng.normal(0, scale), rng.integers(5, device=queue, usm_type=usm_type), rng.permutation(scale)]
    results += [rng.poisson([1, 2], device=queue, usm_type=usm_type), rng.choice(3, 2, p=scale / 3)]
    with xp.defaults(device=queue, usm_type=usm_type):
        results += [xp.random.rand(2), rng.choice(99, 2, replace=False)]
    assert {(x.device, x.usm_type) for x in results} == {(scale.device, usm_type)}


def test_multivariate_normal(rng):
    mean, cov = [1, -2, 0], np.array([[4, 2, 0], [2, 1, 0], [0, 0, 9.0]])  # of rank 2
    x = host(rng.multivariate_normal(mean, cov.tolist(), (COUNT // 2, 2))).reshape(-1, 3)
    np.testing.assert_allclose(np.cov(x.T), cov, atol=0.1)
    assert stats.kstest(x @ [1, 1, 1], stats.norm(-1, 18**0.5).cdf).pvalue > LEAST_P
    with pytest.warns(RuntimeWarning, match="positive semidefinite"):
        rng.multivariate_normal([0, 0], [[1, 2], [2, 1]])


def test_choice(rng):
    p = [0.5, 0, 0.125, 0.375, 0]
    counts = xp.bincount(rng.choice(5, COUNT, p=p), minlength=5).tolist()
    assert counts[1] == counts[4] == 0
    assert stats.chisquare([counts[i] for i in (0, 2, 3)], np.array([4, 1, 3]) * COUNT / 8).pvalue > LEAST_P
    pairs = np.array([rng.choice(5, 2, replace=False, p=p).tolist() for _ in range(1500)])
    assert stats.binomtest(int(np.sum((pairs == [0, 3]).all(1))), 1500, 0.5 * 0.75).pvalue > LEAST_P
    for count in 1000, 9000, 10**15:
        x = host(rng.choice(count, (10, 100), replace=False))
        assert np.unique(x).size == 1000 and stats.kstest(x[:3].ravel() / count, "uniform").pvalue > LEAST_P
    table = xp.reshape(xp.arange(6), (2, 3))
    assert (
        rng.choice(table, (4, 5), axis=1).shape == (2, 4, 5) and rng.choice(table).tolist() in table.tolist()
    )


def test_every_order_is_as_likely(rng):
    orders = [tuple(rng.permutation(4).tolist()) for _ in range(2400)]
    assert (
        len(set(orders)) == 24
        and stats.chisquare([orders.count(each) for each in set(orders)]).pvalue > LEAST_P
    )


def test_shuffle_keeps_rows_whole_and_takes_lists(rng):
    rows = np.arange(200).reshape(100, 2).tolist()
    x, items = xp.asarray(rows), list(rows)
    for shuffled in x, items:
        rng.shuffle(shuffled)
    assert x.tolist() != rows != items and sorted(x.tolist()) == rows == sorted(items)


def test_a_copy_or_a_pickle_goes_on_from_the_same_place(rng):
    rng.random(5), rng.spawn(1)
    twins = [pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng), rng]
    assert len({(*each.normal(size=3).tolist(), each.spawn(1)[0].random().item()) for each in twins}) == 1


def test_children_differ_and_do_not_depend_on_draws(rng):
    twin = copy.copy(rng)
    twin.random(10)
    firsts = [child.random().item() for child in (*rng.spawn(2), *rng.spawn(1), rng)]
    assert len(set(firsts)) == 4 and [child.random().item() for child in twin.spawn(3)] == firsts[:3]


def test_threads_never_draw_the_same_numbers(rng):
    with ThreadPoolExecutor(4) as pool:
        drawn = xp.concat(list(pool.map(lambda _: rng.integers(2**62, size=37), range(400))))
    assert xp.unique_values(drawn).size == drawn.size


def test_a_fused_function_gets_fresh_numbers(rng, queued):
    twin = copy.copy(rng)
    fused = xp.fuse(lambda: rng.normal(size=5000) * 2 + 1)
    first, second = fused(), fused()
    assert not xp.any(first == second) and xp.array_equal(first, twin.normal(size=5000) * 2 + 1)


def test_the_modules_functions_follow_its_seed():
    xp.random.seed(7)
    rng = xp.random.default_rng(7)
    assert xp.array_equal(xp.random.rand(2, 3), rng.random((2, 3)))
    assert xp.array_equal(xp.random.randn(4), rng.standard_normal(4))
    assert xp.array_equal(xp.random.randint(9, size=5), rng.integers(9, size=5))
    assert xp.array_equal(xp.random.gamma(2, size=5), rng.gamma(2, size=5))
    assert xp.array_equal(xp.random.uniform(1, -1, 5), rng.uniform(-1, 1, 5))
    assert xp.random.default_rng().random() != xp.random.default_rng().random()


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        ("normal(0, -1)", ValueError, "random.normal: scale is -1; it must be 0 or more"),
        ("gamma([1, -2])", ValueError, "shape has -2"),
        ("beta(0, 1)", ValueError, "a is 0; it must be above 0"),
        ("poisson(float('nan'))", ValueError, "lam is nan"),
        ("poisson([1e19])", ValueError, "lam has 1e\\+19"),
        ("binomial(3, 1.5)", ValueError, "p is 1.5; it must be from 0 to 1"),
        ("default_rng().uniform(2, 1)", ValueError, "high - low is -1"),
        ("uniform(0, float('inf'))", ValueError, "high - low is inf"),
        ("normal([1, 2], size=1)", ValueError, "do not broadcast to size"),
        ("normal(1j)", TypeError, "complex"),
        ("random(-1)", ValueError, "negative"),
        ("random(1, 'int32')", TypeError, "int32 is not supported"),
        ("integers(3, 3)", ValueError, "high must be above low"),
        ("integers([0, 5], [1, 5])", ValueError, "high must be above low"),
        ("integers(257, dtype='u1')", ValueError, "0 to 257 is beyond uint8"),
        ("integers(2**70)", ValueError, "beyond int64"),
        ("choice(0)", ValueError, "give something to choose from"),
        ("choice(3, 4, replace=False)", ValueError, "cannot choose 4 of 3"),
        ("choice(2, p=[0.5, 0.6])", ValueError, "p sums to 1.1"),
        ("choice(2, p=[1.5, -0.5])", ValueError, "p has -0.5"),
        ("choice(2, 2, False, [1, 0])", ValueError, "whose p is not 0"),
        ("choice(2.5)", ValueError, "2.5 is nothing to draw from"),
        ("shuffle((1, 2))", TypeError, "expected an array"),
        ("multivariate_normal([0, 0], [[1, 2], [2, 1]], check_valid='raise')", ValueError, "semidefinite"),
        ("seed(-1)", ValueError, "random.seed: the seed is -1"),
        ("default_rng(0.5)", TypeError, "the seed is 0.5"),
    ],
)
def test_bad_arguments(code, kind, message):
    with pytest.raises(kind, match=message):
        eval(code, dict(vars(xp.random)))
