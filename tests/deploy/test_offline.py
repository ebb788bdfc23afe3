"""With the models on disk, no command reaches for anything but loopback.

The commands run in a network namespace that has only loopback, under strace, which sees native code too.
A name look-up shows as a connection to port 53. Run as a module, this file is what runs in there.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from hybrid_data import SAMPLE
from tests.api.support import command
from tests.serving.support import eventually

ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
TRACED = ["strace", "-f", "-qq", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-o"]
DESTINATION = re.compile(r'sin6?_port=htons\((\d+)\)[^}]*?"([^"]+)"')


def cached(model, name, cache):
    """Puts a model into a hub cache, so that it is loaded by name, as the presets' models are."""
    repository, commit = cache / f"models--{name.replace('/', '--')}", "0" * 40
    shutil.copytree(model, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    return name


def test_no_command_reaches_beyond_loopback(tiny_encoder, tiny_qwen, tiny_reader, tmp_path):
    trace, cache = tmp_path / "trace", tmp_path / "hub"
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, *TRACED, trace, "true"]).returncode:
        pytest.skip("needs a private network namespace, ip and strace")
    reader = tiny_reader | {
        "model": cached(tiny_encoder, "example/encoder", cache),
        "schedule": {"epochs": 1},
    }
    config = {
        "llm": {"model": cached(tiny_qwen, "example/llm", cache), "engine": "transformers", "context": 1024},
        "retries": 0,
        "voters": [reader, {"kind": "extractor", "demonstrations": 1, "schedule": {"epochs": 1}}],
        "ensemble": "equal",
        "held_out": 2,
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    # Every switch that would keep a library offline is taken away: the product must manage without.
    switches = re.compile(r"HF_|TRANSFORMERS_|VLLM_|DO_NOT_TRACK|.*_proxy", re.IGNORECASE)
    environment = {name: value for name, value in os.environ.items() if not switches.match(name)}
    environment |= {"HF_HUB_CACHE": str(cache), "PYTHONPATH": str(Path(__file__).parents[2])}
    inside = [*ISOLATED, *TRACED, trace, sys.executable, "-m", "tests.deploy.test_offline"]
    subprocess.run(inside, cwd=tmp_path, env=environment, check=True, timeout=900)

    served = json.loads((tmp_path / "served.json").read_bytes())
    assert set(DESTINATION.findall(trace.read_text())) == {(str(served["port"]), "127.0.0.1")}
    assert served["tokens"] > 0
    assert served["records"] == [
        json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()
    ]


def use_the_product():
    lines = (SAMPLE / "eng_restaurant_train.jsonl").read_bytes().splitlines()[:8]
    Path("labels.jsonl").write_bytes(b"\n".join(lines))
    reviews = [{"ID": number, "Text": json.loads(line)["Text"]} for number, line in enumerate(lines[:2])]
    Path("reviews.jsonl").write_text("\n".join(map(json.dumps, reviews)))
    for words in (
        "finetune --train labels.jsonl --lang eng --domain restaurant --config config.yaml",
        "doctor",
        "bundle",
        "bundle --unpack eng.tar --out moved",
        "predict reviews.jsonl -o out.jsonl",
    ):
        subprocess.run([sys.executable, "-m", "hybrid", *words.split()], check=True)
    shutil.rmtree("hub")
    with command(Path("serve.log"), "--system", "moved") as (_, client):
        assert eventually(client.ready, 300)
        served = {
            "records": client.records(reviews),
            "tokens": client.metric("hybrid_llm_tokens_total", kind="generated"),
            "port": client.http.base_url.port,
        }
    Path("served.json").write_text(json.dumps(served))


if __name__ == "__main__":
    use_the_product()
