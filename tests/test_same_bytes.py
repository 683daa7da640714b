"""However the work is cut, read, written and decoded, random jobs give the bytes of the naive model."""

import os
import random
from dataclasses import replace

import pytest
from record_model import USAGES, Number, Text
from update_model import Update
from update_site import Site

SEEDS = range(int(os.environ.get("BLINE_TEST_SEEDS", "30")))


def random_number(rng, name, scale=0, **settings):
    usage = rng.choice(list(USAGES))
    most = 18 if usage == "binary" else rng.choice([9, 18, 31])
    return Number(name, rng.randint(scale + 1, most), usage, scale, **settings)


def random_key_part(rng, name):
    descending = rng.random() < 0.3
    if rng.random() < 0.5:
        return Text(name, rng.choice([1, 2, 7, 8, 9, 16, 21]), descending)
    return random_number(rng, name, rng.choice([0, 0, 2]), signed=rng.random() < 0.7, descending=descending)


def restyled(rng, part):
    """The same values, perhaps stored in another way."""
    if isinstance(part, Text) or rng.random() < 0.5:
        return part
    return replace(part, usage=rng.choice(["zoned", "packed"]), digits=rng.randint(part.digits, 31))


def random_update(rng, **settings):
    key = [random_key_part(rng, f"KEY-{part}") for part in range(rng.randint(1, 3))]
    further = [random_key_part(rng, f"LATER-{part}") for part in range(rng.choice([0, 0, 1, 2]))]
    scale = rng.choice([0, 2, 4])
    return Update(
        key,
        [restyled(rng, part) for part in key] + further,
        random_number(rng, "BALANCE", scale, signed=rng.random() < 0.8),
        random_number(rng, "AMOUNT", scale),
        rng.choice(["ascii", "cp037"]),
        charges_fees=rng.random() < 0.5,
        shuffle=rng.shuffle,
        **settings,
    )


def random_value(rng, field):
    """Extremes are common, and so are texts that differ only near their end."""
    if isinstance(field, Text):
        shared = rng.choice([b"\0", b"9", b"\xff"]) * rng.randint(0, field.size)
        return (shared + rng.randbytes(field.size))[: field.size]
    most = 10 ** rng.randint(0, field.digits) - 1
    value = rng.choice([most, rng.randint(0, most), rng.randint(0, most)])
    return -value if field.signed and rng.random() < 0.4 else value


def random_amount(rng, field):
    is_invalid = field.usage != "binary" and rng.random() < 0.02
    return b"\xaa" * field.size if is_invalid else random_value(rng, field)


def random_keys(rng, parts, count):
    """Each part has few values, so that leading parts repeat."""
    pools = [
        [random_value(rng, part) for _ in range(2 + 2 * int(count ** (1 / len(parts))))] for part in parts
    ]
    return list(dict.fromkeys(tuple(map(rng.choice, pools)) for _ in range(count)))


def random_site(folder, rng, update, key_count, posting_count):
    keys = random_keys(rng, update.master.key, key_count)
    tails = random_keys(rng, update.transaction.key[len(update.master.key) :] or [Text("NONE", 0)], 6)
    spare, amount = update.master.fields["SPARE"], update.transaction.fields["AMOUNT"]
    master_share, hot_share = rng.choice([0.1, 0.7, 0.7, 1]), rng.choice([0, 0, 0.5])
    masters = [
        update.account(key, random_value(rng, update.balance), SPARE=rng.randbytes(spare.size))
        for key in keys
        if rng.random() < master_share
    ]

    def posting(number):
        key = (keys[0] if rng.random() < hot_share else rng.choice(keys)) + rng.choice(tails)
        action = rng.choice("AACCCCCCDX")
        return update.posting(
            key[: len(update.transaction.key)], action, random_amount(rng, amount), str(number)
        )

    counts = [posting_count] + [rng.randint(0, posting_count) for _ in range(rng.choice([0, 0, 1, 4]))]
    files = [sorted(map(posting, range(count)), key=update.transaction.rank) for count in counts]
    return Site(folder, update, sorted(masters, key=update.master.rank), *files)


@pytest.fixture(scope="module")
def widths(bline, tmp_path_factory):
    """The vector widths that this processor runs."""
    site = Site(tmp_path_factory.mktemp("widths"), Update(), [], [])
    names = ["baseline", "avx2", "avx512"]
    return names[: names.index(site.run().step["simd"]) + 1]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_jobs(tmp_path, widths, seed):
    rng = random.Random(seed)
    update = random_update(rng, spare_bytes=rng.choice([1, 30, 3000]))
    site = random_site(tmp_path, rng, update, rng.choice([3, 60, 400]), rng.choice([5, 100, 500]))
    for width in widths:
        result = site.verify(
            f"--simd={width}",
            f"--threads={rng.randint(1, 4)}",
            f"--partitions={rng.choice([1, 2, 5, 40])}",
            f"--block-size={rng.choice([1, 300, 2000, 20_000, 500_000])}",
            f"--io={rng.choice(['sync', 'uring'])}",
        )
        assert result.step["simd"] == width


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_random_jobs_after_a_failure(tmp_path, seed):
    rng = random.Random(-seed - 1)
    site = random_site(tmp_path, rng, random_update(rng), 200, 300)
    site.fail(12, "--partitions=5", "--block-size=2000", f"--simulate-failure=partition={rng.randint(1, 5)}")
    site.verify(f"--threads={rng.randint(1, 4)}", f"--block-size={rng.choice([1, 5000])}")


@pytest.fixture
def large_site(tmp_path):
    """Its new master is past the 4 MB at which writes go through io_uring, and wraps the writer's ring."""
    rng = random.Random(1)
    update = Update([Number("ID", 9)], charges_fees=True, spare_bytes=4999)
    masters = [update.account(key, key, SPARE=rng.randbytes(4999)) for key in range(0, 4000, 2)]
    postings = [update.posting(key, rng.choice("ACD"), key) for key in sorted(rng.sample(range(4000), 1000))]
    return Site(tmp_path, update, masters, postings)


@pytest.mark.parametrize("durable", [True, False], ids=["durable", "unsynced"])
@pytest.mark.parametrize("back_end", ["sync", "uring"])
def test_large_outputs(large_site, back_end, durable):
    options = (f"--io={back_end}", "--threads=3", "--partitions=3")
    result = large_site.verify(*options, "--block-size=100000", durable=durable)
    if result.step["io"] != back_end:
        pytest.skip("this system forbids io_uring")
    assert len(large_site.output("new-master.dat")) > 8 << 20
    # The next run starts to write where this one stopped, which is at no aligned offset.
    large_site.fail(12, *options, "--simulate-failure=partition=2", durable=durable)
    large_site.verify(*options, durable=durable)
