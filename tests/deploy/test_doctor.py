import json
import shutil
from importlib import metadata

import pytest
import torch
from typer.testing import CliRunner

from hybrid.cli.main import app
from hybrid.config import presets
from hybrid.deploy import machine, readiness
from hybrid.training import choice
from hybrid_finetune import hardware


def doctor(*arguments):
    done = CliRunner().invoke(app, ["doctor", "--json", *map(str, arguments)], catch_exceptions=False)
    return done.exit_code, json.loads(done.stdout)


def problems(findings):
    return [finding["text"] for finding in findings if finding["level"] == "problem"]


def test_a_sound_install_has_no_problem(reader_system):
    status, findings = doctor("--system", reader_system)
    assert (status, problems(findings)) == (0, [])
    topics = [finding["topic"] for finding in findings]
    assert set(topics) == {"Versions", "Memory", "Disk", "Japanese", "GPU", "Presets", "Models", "System"}
    assert topics.count("Presets") == len(presets())


def test_a_folder_that_is_no_system_is_a_problem(tmp_path):
    status, findings = doctor("--system", tmp_path)
    assert status == 1
    assert "`hybrid finetune` writes one" in problems(findings)[0]


@pytest.mark.parametrize(("model", "level"), [("example/absent", "note"), ("/absent/folder", "problem")])
def test_a_missing_base_model_comes_with_the_remedy(reader_system, tmp_path, monkeypatch, model, level):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    folder = shutil.copytree(reader_system, tmp_path / "system")
    manifest = json.loads((folder / "system.json").read_bytes())
    manifest["config"]["voters"][0]["model"] = model
    (folder / "system.json").write_text(json.dumps(manifest))
    *_, finding = readiness.system_findings(str(folder), 0)
    assert finding.level == level
    assert model in finding.text
    assert "hybrid bundle" in finding.text


def test_wrong_and_missing_packages_come_with_the_command(monkeypatch):
    wanted = ["transformers<1", "no-such-package>=2", "no-such-extra; extra == 'ray'"]
    monkeypatch.setattr(metadata, "requires", lambda _: wanted)
    _, old, missing = machine.versions()
    assert old.text.endswith('is not a supported version. Run: pip install "transformers<1"')
    assert missing == (
        "Versions",
        "problem",
        'no-such-package is missing. Run: pip install "no-such-package>=2"',
    )


@pytest.mark.parametrize(
    ("gpu_gb", "vllm", "fitting"), [(0, True, set()), (24, False, set()), (24, True, {"qwen-8b"})]
)
def test_presets_fit_by_the_gpu_and_vllm(monkeypatch, gpu_gb, vllm, fitting):
    monkeypatch.setattr(choice, "vllm_installed", lambda: vllm)
    findings = readiness.preset_findings(gpu_gb)
    fit = {finding.text.split()[0] for finding in findings if finding[:2] == ("Presets", "ok")}
    assert fit & {"reader", "qwen-8b", "qwen-32b"} == {"reader", *fitting}


def test_a_cpu_build_beside_a_gpu_is_pointed_out(monkeypatch):
    monkeypatch.setattr(hardware, "gpu_gigabytes", lambda: 0)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.version, "cuda", None)
    assert "install a CUDA one" in machine.graphics()[0].text


def test_a_broken_driver_is_a_problem_and_not_a_traceback(reader_system, monkeypatch):
    def broken():
        raise RuntimeError("the driver is too old")

    monkeypatch.setattr(hardware, "gpu_gigabytes", broken)
    status, findings = doctor("--system", reader_system)
    assert status == 1
    assert "the driver is too old" in problems(findings)[0]
