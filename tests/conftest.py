"""Tiny real models, and systems trained on them once for the whole run."""

import subprocess
import sys

import pytest
import yaml

from hybrid_data import SAMPLE


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in ("HYBRID_SYSTEM", "HYBRID_MODELS", "HYBRID_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def hybrid_command():
    """Runs the real command in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "hybrid", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)

    return run


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    from tests.tiny_encoder import build_tiny_encoder

    return build_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def tiny_qwen(tmp_path_factory):
    from tests.tiny_llm import build_tiny_qwen

    return build_tiny_qwen(tmp_path_factory.mktemp("qwen"))


@pytest.fixture(scope="session")
def tiny_reader(tiny_encoder):
    """The recipe of a reader that learns a few dozen rows by heart in seconds."""
    schedule = {
        "epochs": 40,
        "batch_tokens": 256,
        "lora_rank": 0,
        "learning_rate": 3e-3,
        "head_learning_rate": 3e-3,
    }
    return {
        "kind": "reader",
        "model": str(tiny_encoder),
        "size": 48,
        "schedule": schedule | {"max_grad_norm": 5},
    }


@pytest.fixture(scope="session")
def reader_system(tmp_path_factory, tiny_reader):
    """The folder of a system that knows the sample's labelled.jsonl: six languages, three domains."""
    from hybrid.config import load_config
    from hybrid.training import material, run

    folder = tmp_path_factory.mktemp("reader")
    (folder / "tiny.yaml").write_text(yaml.safe_dump({"voters": [tiny_reader]}))
    labels = SAMPLE / "labelled.jsonl"
    run.finetune(
        load_config(str(folder / "tiny.yaml")),
        material.own(labels, labels, None, None, None),
        folder / "system",
    )
    return folder / "system"


@pytest.fixture(scope="session")
def llm_system(tmp_path_factory, tiny_qwen, tiny_reader):
    """The whole path of the qwen-8b preset, on tiny models: reader, QLoRA extractor, prompted voters, rules."""
    from hybrid.config import load_config
    from hybrid.training import material, run

    folder = tmp_path_factory.mktemp("llm")
    extractor = {"kind": "extractor", "demonstrations": 1, "schedule": {"epochs": 2, "learning_rate": 1e-2}}
    config = {
        "extends": "qwen-8b",
        "gpu_gb": 0,
        "llm": {"model": str(tiny_qwen), "quantization": None, "engine": "transformers", "context": 2048},
        "retries": 0,
        "voters": [tiny_reader, extractor, {"kind": "prompted"}],
        "rules": {"sentences": 4, "per_kind": 1},
        "held_out": 4,
    }
    (folder / "tiny.yaml").write_text(yaml.safe_dump(config))
    labels = folder / "labels.jsonl"
    labels.write_bytes(b"\n".join((SAMPLE / "eng_restaurant_train.jsonl").read_bytes().splitlines()[:24]))
    source = material.own(labels, labels, "eng", "restaurant", None)
    run.finetune(load_config(str(folder / "tiny.yaml")), source, folder / "system")
    return folder / "system"
