import pytest

from support.checkouts import Checkout


@pytest.fixture
def shop(tmp_path, monkeypatch):
    files = {
        "cart.py": "currency = 'EUR'\nrounding = 2\n",
        "README.md": "A shop.\n",
        "docs/README.md": "Docs.\n",
    }
    checkout = Checkout.new(tmp_path.resolve() / "shop", files)
    monkeypatch.chdir(checkout.top)
    return checkout


@pytest.fixture
def lead(ledger, shop):
    return ledger.task("lead", "Price everything in CHF.")
