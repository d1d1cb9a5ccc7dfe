from concurrent.futures import ThreadPoolExecutor

from ledger.integrity.signing import known_keys


def test_processes_that_race_to_make_the_key_get_the_same(cli, home):
    with ThreadPoolExecutor(4) as pool:
        printed = set(pool.map(lambda _: cli("key").stdout.strip(), range(4)))
    assert printed == {str(key) for key in known_keys(home)}
