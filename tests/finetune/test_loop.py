import pytest
import torch

from hybrid_finetune import adapters, qlora
from hybrid_finetune.loop import fit
from hybrid_finetune.settings import Schedule
from hybrid_serving.chat import ChatFormat
from hybrid_serving.engine import Request
from hybrid_serving.select import open_engine
from hybrid_serving.settings import EngineSettings


class Line(torch.nn.Module):
    def __init__(self, stop_at=None):
        super().__init__()
        self.weight, self.seen, self.stop_at = torch.nn.Parameter(torch.zeros(4)), [], stop_at

    def forward(self, x):
        if x == self.stop_at:
            raise KeyboardInterrupt
        self.seen.append(float(x))
        return {"loss": (torch.nn.functional.dropout(self.weight + 1, 0.5) - x).square().sum()}


def trained(model, work, plan=range(20)):
    fit(
        model,
        list(plan),
        lambda x: {"x": torch.tensor(float(x))},
        Schedule(learning_rate=0.1),
        work,
        name="line",
    )
    return model


def test_an_interrupted_run_resumes_to_the_same_weights_and_a_finished_one_is_not_repeated(tmp_path):
    unbroken = trained(Line(), tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        trained(Line(stop_at=13), tmp_path / "broken")
    (tmp_path / "broken" / "checkpoint-14").mkdir()  # as a kill in mid-save leaves it
    resumed, again = trained(Line(), tmp_path / "broken"), trained(Line(), tmp_path / "broken")
    assert (resumed.seen, again.seen) == (list(range(12, 20)), [])
    assert resumed.weight.tolist() == again.weight.tolist() == unbroken.weight.tolist()


def test_a_run_that_diverges_stops(tmp_path):
    with pytest.raises(FloatingPointError, match="learning_rate"):
        trained(Line(), tmp_path, [float("nan")] * 3)


def test_the_loss_is_on_the_answer_and_its_end_token_alone():
    batch = qlora.collate([((5, 6, 7), (8, 2)), ((5,), (2,))])
    assert batch["ids"].tolist() == [[5, 6, 7, 8], [5, 0, 0, 0]]
    assert batch["targets"].tolist() == [[-100, -100, 8, 2], [2, -100, -100, -100]]


def test_the_base_is_nf4_and_a_pass_in_eval_mode_leaves_its_gradients_right(tiny_qwen):
    base = qlora.load_nf4(tiny_qwen)
    assert base.model.layers[0].mlp.up_proj.weight.quant_type == "nf4"
    adapters.add(base, 4, "all-linear")
    model, batch = qlora.AnswerLoss(base), qlora.collate([((5, 6, 7), (8, 2))])

    def gradient():
        weights = [weight for weight in model.train().parameters() if weight.requires_grad]
        return torch.cat([part.flatten() for part in torch.autograd.grad(model(**batch)["loss"], weights)])

    before = gradient()
    with torch.no_grad():
        model.eval()(**batch)
    assert before.any() and torch.equal(before, gradient())


def test_a_tuned_model_reloaded_as_it_is_served_gives_its_answers_and_stops(tiny_qwen, tmp_path):
    chat, answers = ChatFormat(str(tiny_qwen)), {"soup": "salty", "staff": "great"}
    lessons = [
        (chat.prompt([("user", question)]), chat.answer(answer)) for question, answer in answers.items()
    ]
    qlora.train(
        tiny_qwen,
        lessons,
        Schedule(epochs=60, learning_rate=1e-2),
        tmp_path / "work",
        tmp_path / "out",
        "tuned",
    )
    engine = open_engine(
        EngineSettings(model=str(tiny_qwen), engine="transformers"), {"tuned": tmp_path / "out"}
    )
    replies = engine.generate([Request(prompt, 20, adapter="tuned") for prompt, _ in lessons])
    assert [(reply.text, reply.finish) for reply in replies] == [
        (answer, "stop") for answer in answers.values()
    ]


def test_the_best_scoring_weights_are_kept_across_an_interruption(tmp_path):
    class Climber(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.height = torch.nn.Parameter(torch.zeros(1))

        def forward(self, **_):
            return {"loss": -self.height.sum()}

    heights = []

    def train(scores):
        model, left = Climber(), iter(scores)

        def score():
            heights.append(model.height.item())
            return float(next(left))

        plan, settings = range(20), {"name": "climber", "score": score, "score_after": [5, 10, 15, 20]}
        fit(model, plan, lambda _: {"x": torch.zeros(1)}, Schedule(), tmp_path, **settings)
        return model.height.item()

    with pytest.raises(ValueError, match="stop"):
        train([0.2, 0.9, "stop"])
    assert train([0.5, 0.8]) == heights[1] < heights[-1]
