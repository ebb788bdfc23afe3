import json

from typer.testing import CliRunner

from hybrid.cli.main import app
from hybrid.llm.model import LanguageModel
from tests.scripted import ScriptedEngine


def test_ablate_writes_a_table_and_a_plot_and_asks_nothing_twice(
    llm_system, tiny_qwen, tmp_path, monkeypatch
):
    def needs_a_demonstration(prompt, _request):
        if "Write the guide." in prompt:
            return json.dumps(["Copy the terms."] * 8)
        return '[["soup","cold","food#quality",3.0,6.0]]' if prompt.count("<|im_start|>user") > 1 else "[]"

    engine = ScriptedEngine(tiny_qwen, needs_a_demonstration, 2048)
    monkeypatch.setattr(LanguageModel, "start", lambda _: engine)
    quad = {"Aspect": "soup", "Category": "FOOD#QUALITY", "Opinion": "cold", "VA": "3#6"}
    (tmp_path / "gold.jsonl").write_text(json.dumps({"Text": "The soup was cold.", "Quadruplet": [quad]}))
    command = [
        "ablate",
        f"{tmp_path}/gold.jsonl",
        "--system",
        str(llm_system),
        "-o",
        str(tmp_path),
        "--k",
        "0",
        "--k",
        "2",
    ]
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    table, asked = (tmp_path / "ablation.md").read_text(), len(engine.requests)
    assert "| contrastive | 100.00 |" in table and "| + rules before pruning | " in table
    assert "| cheat sheet | 100.00 |" in table
    for line in ("| k = 0 | 0.00 |", "| k = 2 | 100.00 |", "| + agreement | 100.00 |", "accepted 100.0%"):
        assert line in table
    assert (tmp_path / "ablation.png").read_bytes().startswith(b"\x89PNG")
    CliRunner().invoke(app, command, catch_exceptions=False)
    assert len(engine.requests) == asked


def test_bench_counts_a_repeated_text_once(reader_system, tmp_path):
    (tmp_path / "reviews.txt").write_text("The soup was cold.\n" * 5 + "Kind staff. Slow bill.\n")
    done = CliRunner().invoke(
        app, ["bench", f"{tmp_path}/reviews.txt", "--system", str(reader_system), "--json"]
    )
    figures = json.loads(done.stdout)
    assert figures["rows"] == 2 and figures["sentences_per_second"] > figures["rows_per_second"] > 0
