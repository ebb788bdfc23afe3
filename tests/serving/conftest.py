import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from hybrid_serving.chat import ChatFormat
from hybrid_serving.settings import EngineSettings
from tests.serving.support import LESSONS, QUESTION
from tests.tiny_llm import build_tiny_qwen


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return build_tiny_qwen(tmp_path_factory.mktemp("qwen"))


@pytest.fixture(scope="session")
def chat(model):
    return ChatFormat(str(model))


@pytest.fixture(scope="session")
def settings(model):
    def build(**changes):
        small = {"model": str(model), "context": 512, "concurrency": 4, "eager": True, "gpu_memory": 0.2}
        return EngineSettings(**small | changes)

    return build


@pytest.fixture(scope="session")
def train_adapter(model, chat, tmp_path_factory):
    def train(reply, steps=80):
        torch.manual_seed(0)
        base = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
        tuned = get_peft_model(base, LoraConfig(r=12, lora_alpha=24, target_modules="all-linear"))
        prompt, answer = chat.prompt(QUESTION), chat.answer(reply)
        tokens, labels = torch.tensor([prompt + answer]), torch.tensor([(-100,) * len(prompt) + answer])
        optimizer = torch.optim.Adam(tuned.parameters(), lr=5e-3)
        for _ in range(steps):
            tuned(input_ids=tokens, labels=labels).loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        folder = tmp_path_factory.mktemp("adapter") / "with, a comma"
        tuned.save_pretrained(folder)
        return folder

    return train


@pytest.fixture(scope="session")
def adapters(train_adapter):
    return {name: train_adapter(reply) for name, reply in LESSONS.items()}
