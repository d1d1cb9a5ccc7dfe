import os

import pytest

from support import released


@pytest.fixture(scope="session")
def released_packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    if not released.unpack(folder):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs commit {released.COMMIT} in git")
    return folder
