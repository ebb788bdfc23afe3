import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import hybrid
from tests.api.support import Tap, served


@pytest.fixture(scope="session")
def system(reader_system):
    return hybrid.load(reader_system)


@pytest.fixture(scope="module")
def client(system):
    with served(system) as client:
        yield client


@pytest.fixture
def tap(system, monkeypatch):
    tap = Tap(system.election.voters["reader"])
    monkeypatch.setattr(system.election.voters["reader"], "vote", tap)
    yield tap
    tap.open.set()


@pytest.fixture
def background():
    with ThreadPoolExecutor(16) as pool:
        yield pool.submit


@pytest.fixture
def led_by_llm(llm_system, tmp_path):
    """Copies of `llm_system` in which the extractor decides, and the given voters stand in for it."""

    def build(*stand_ins, **engine):
        folder = shutil.copytree(llm_system, tmp_path / "system")
        manifest = json.loads((folder / "system.json").read_bytes())
        panels = [
            {"kind": "agreement", "voters": [name], "weights": [1]} for name in ("extractor", *stand_ins)
        ]
        manifest |= {"ensemble": {"panels": {"*": panels}}, "cascade": None}
        manifest["config"]["llm"] |= {"engine": "server"} | engine
        (folder / "system.json").write_text(json.dumps(manifest))
        (folder / "rules.yaml").unlink()
        return folder

    return build
