import pytest

from faults.processes import Process
from faults.sites import ERASE, PRIVATE
from faults.work import read_until_erased
from ledger.readmodel import file
from support.waiting import eventually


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


def rot(model, random):
    """Damage that leaves the time of modification alone, as a disk's does."""
    random.choice([cut_short, fill_with_zeros])(model, random)
    file.seal(model)


@pytest.mark.both_databases
def test_a_damaged_read_model_changes_no_answer_and_is_made_anew(site, random, times, tally):
    site.check_model()
    damages = (flip_a_bit, cut_short, rot, delete, turn_into_a_dangling_link, move_into_a_folder_of_its_name)
    for damage in damages * times(1, 5):
        damage(*file.all_in(site.home), random)
        tally["read models damaged"] += 1
        site.check_model()
        assert [*map(file.is_sealed, file.all_in(site.home))] == [True]
    site.check()


@pytest.mark.both_databases
def test_an_erasure_during_reads_fails_none_and_leaves_no_text_in_the_read_model(site):
    reader = Process(site, read_until_erased, PRIVATE)
    eventually(lambda: reader.stdout)
    site.succeed(*ERASE)
    assert (reader.wait().status, set(reader.stdout.split())) == (0, {"True", "False"})
    assert not site.files_with_private_text()
    site.check_model()
    site.check()
