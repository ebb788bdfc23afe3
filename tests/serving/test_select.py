import json
import re
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import constants
from pydantic import ValidationError

from hybrid_serving import select
from hybrid_serving.engine import EngineError
from hybrid_serving.models import locate
from hybrid_serving.select import choose, open_engine


@pytest.mark.parametrize(
    ("changes", "installed", "long_lived", "expected"),
    [
        ({"url": "http://127.0.0.1:8000"}, False, False, "url"),
        ({}, True, True, "launched"),
        ({}, True, False, "offline"),
        ({"data_parallel": 2}, True, False, "launched"),
        ({}, False, True, "transformers"),
        ({"engine": "server"}, True, False, "launched"),
        ({"engine": "offline"}, True, True, "offline"),
        ({"engine": "transformers"}, True, True, "transformers"),
    ],
)
def test_the_choice_of_engine(settings, monkeypatch, changes, installed, long_lived, expected):
    monkeypatch.setattr(select, "vllm_installed", lambda: installed)
    assert choose(settings(**changes), long_lived=long_lived) == expected


def test_an_engine_that_is_not_installed_is_explained(settings, monkeypatch):
    monkeypatch.setattr(select, "vllm_installed", lambda: False)
    with pytest.raises(EngineError, match="Install the `vllm` extra"):
        open_engine(settings(engine="offline"), {})


@pytest.mark.parametrize(
    "changes",
    [
        {"contxt": 1024},
        {"gpu_memory": 80},
        {"url": "localhost:8000"},
        {"url": "http://localhost:port"},
        {"url": "http://localhost", "engine": "offline"},
        {"data_parallel": 2, "engine": "offline"},
    ],
)
def test_bad_settings_are_refused(settings, changes):
    with pytest.raises(ValidationError, match=next(iter(changes))):
        settings(**changes)


def test_transformers_does_not_ignore_settings_for_vllm(settings):
    with pytest.raises(EngineError, match="need vLLM"):
        open_engine(settings(engine="transformers", quantization="fp8"), {})


def test_importing_loads_no_model_library():
    code = "import sys, hybrid_serving.select; print({'torch', 'transformers', 'vllm'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_model_that_is_missing_offline_is_named_with_its_path(settings, monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(
        EngineError, match=re.escape(f"acme/absent is not at {tmp_path}/models--acme--absent")
    ):
        open_engine(settings(model="acme/absent", engine="transformers"), {})
    with pytest.raises(EngineError, match=re.escape(f"no model folder at {tmp_path / 'absent'}")):
        locate(str(tmp_path / "absent"))


def test_a_cached_model_is_found_without_asking_the_hub(model, monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.delattr("hybrid_serving.models.snapshot_download")
    snapshot = shutil.copytree(model, tmp_path / "models--acme--tiny" / "snapshots" / ("a" * 40))
    assert locate("acme/tiny", "a" * 40) == snapshot


def test_a_folder_without_weights_serves_only_as_a_tokenizer(model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "part", ignore=shutil.ignore_patterns("*.safetensors"))
    assert locate(str(folder), weights=False) == folder
    with pytest.raises(EngineError, match="not a whole model"):
        locate(str(folder))


def test_an_adapter_that_changes_nothing_is_refused(settings, train_adapter):
    with pytest.raises(EngineError, match="idle is loaded but has no effect"):
        open_engine(settings(engine="transformers"), {"idle": train_adapter("[]", steps=0)})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("adapter_model.safetensors", None, "is missing"),
        ("adapter_model.safetensors", "cut", "is damaged"),
        ("adapter_config.json", "{", "does not describe"),
        ("adapter_config.json", json.dumps({"r": 128}), "has rank 128"),
    ],
)
def test_a_bad_adapter_folder_is_explained(settings, adapters, tmp_path, name, content, message):
    folder = shutil.copytree(adapters["plain"], tmp_path / "adapter")
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    with pytest.raises(EngineError, match=message):
        open_engine(settings(engine="transformers"), {"bad": folder})
