import sqlite3
from contextlib import closing

import pytest


@pytest.fixture
def alter(home):
    def execute(statement, *parameters):
        with closing(sqlite3.connect(next(home.glob("*.db")))) as database, database:
            database.execute(statement, parameters)

    return execute
