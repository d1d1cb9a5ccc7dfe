import pytest

from faults.sites import ERASE


def flip_a_bit(segment, random):
    content = bytearray(segment.read_bytes())
    content[random.randrange(len(content))] ^= 1 << random.randrange(8)
    segment.write_bytes(content)


def cut_short(segment, random):
    segment.write_bytes(segment.read_bytes()[: random.randrange(segment.stat().st_size)])


def fill_with_zeros(segment, _):
    segment.write_bytes(bytes(segment.stat().st_size))


def swap_for_another(segment, random):
    other = random.choice(sorted({*segment.parent.glob("*.parquet")} - {segment}))
    segment.write_bytes(other.read_bytes())


def delete(segment, _):
    segment.unlink()


def turn_into_a_dangling_link(segment, _):
    segment.unlink()
    segment.symlink_to("nowhere")


def move_into_a_folder_of_its_name(segment, _):
    aside = segment.rename(segment.with_name("aside"))
    segment.mkdir()
    aside.rename(segment / segment.name)


PAIRS = ((swap_for_another, flip_a_bit), (cut_short, delete), (fill_with_zeros, turn_into_a_dangling_link))


@pytest.mark.both_databases
def test_a_damaged_cache_changes_no_answer_and_is_mended(site, random, times, tally):
    site.cached()
    for damages in PAIRS * times(1, 10):
        segments = sorted(site.home.glob("cache/*"))
        for damage, segment in zip(damages, random.sample(segments, 2), strict=True):
            damage(segment, random)
            tally["segments damaged"] += 1
        site.check()
        site.check_cache()
        assert sum(path.is_file() for path in site.home.glob("cache/*")) == len(segments)
    assert "discard" not in str(site.verify().checks)


def test_an_erasure_reaches_whatever_is_in_the_cache(site, random):
    site.cached()
    first, second, *_ = sorted(site.home.glob("cache/*"))
    move_into_a_folder_of_its_name(first, random)
    cut_short(second, random)
    site.check()
    site.succeed(*ERASE)
    assert not [*site.home.glob("cache/*")]
    site.check_cache()
