"""Batches of events that follow from their names, and the work that faults interrupt."""

import os
import time
from itertools import count
from random import Random

from ledger import Ledger, StorageError
from ledger.chain import duck, segments
from ledger.config.environment import ledger_home, ledger_url
from ledger.integrity import erasure
from ledger.integrity.selecting import ByText
from ledger.readmodel import model
from ledger.store import Log
from support.events import append, told


def batch(name):
    """The name is that of its task."""
    random = Random(name)
    return [
        told(name, random.randbytes(random.choice((20, 200, 2000))).hex(), id=f"{name}.{number}")
        for number in range(random.choice((1, 5, 40)))
    ]


def write(ledger, name):
    """Each line of standard output is a batch that the ledger has acknowledged."""
    append(ledger, *batch(name))
    os.write(1, f"{name}\n".encode())


def write_batches(writer, batches):
    with Ledger.open() as ledger:
        for number in range(batches):
            write(ledger, f"batch-{writer}-{number}")


def write_for_ever(writer, ledger=None):
    """After an error it sends the same batch again, as a service would."""
    ledger = ledger or Ledger.open()
    for number in count():
        while True:
            try:
                write(ledger, f"batch-{writer}-{number}")
                break
            except StorageError as error:
                os.write(2, f"Error: {error}\n".encode())
            finally:
                time.sleep(0.02)


def import_logs(logs):
    with Ledger.open() as ledger:
        yield
        ledger.import_logs(logs)


def build_cache():
    log, connection = Log(ledger_home(None), ledger_url()), duck.connect()
    yield
    segments.load(log, connection)


def refresh_model():
    """In small batches, so that a fault meets one of several transactions."""
    model._ENTRIES_AT_ONCE = 40
    with Ledger.open() as ledger:
        ledger.trace("private")
        yield
        ledger.tasks()


def read_until_erased(text):
    """Each line of standard output says whether a read showed the text."""
    with Ledger.open() as ledger:
        ledger.tasks()
        yield
        for number in count():
            append(ledger, told("private", "And so on."))
            shows_it = text in str(ledger.trace("private") if number % 2 else ledger.tasks())
            os.write(1, f"{shows_it}\n".encode())
            if not shows_it:
                return


def erase(text):
    log = Log(ledger_home(None), ledger_url())
    yield
    erasure.erase(log, lambda now: ByText(now, text), with_copies=False, reason="On request.", person=None)
