"""The CPU encoder against transformers and peft, which a GPU uses."""

import pytest
import torch
from safetensors.torch import save_file

from hybrid.encoders.backbone import restore
from hybrid_finetune import hardware
from hybrid_finetune.encoder import trainable_encoder
from hybrid_finetune.loop import trained_weights
from hybrid_finetune.products import product
from hybrid_finetune.settings import Schedule
from hybrid_finetune.unpadded import Unpadded
from tests.tiny_encoder import build_tiny_encoder

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="the CPU's encoder")

MASK = torch.arange(9) < torch.tensor([[9], [4], [9], [6]])
IDS = torch.randint(5, 900, MASK.shape, generator=torch.Generator().manual_seed(0)).masked_fill(~MASK, 1)


@pytest.fixture(params=["int8", "floats", "fp32"], autouse=True)
def number_format(request, monkeypatch):
    if request.param == "int8" and not hardware.prefers_int8():
        pytest.skip("this processor does not use int8")
    monkeypatch.setattr(hardware, "prefers_int8", lambda: request.param == "int8")
    if request.param == "fp32":
        monkeypatch.setattr(hardware, "dtype", lambda: torch.float32)


@pytest.fixture(scope="module")
def tiny_encoder(tmp_path_factory):
    return build_tiny_encoder(tmp_path_factory.mktemp("encoder"), layers=2)


class Holder(torch.nn.Module):
    def __init__(self, encoder):
        super().__init__()
        self.encoder = encoder

    def forward(self):
        with hardware.autocast():
            return self.encoder(input_ids=IDS, attention_mask=MASK).last_hidden_state[MASK].float()


@pytest.mark.parametrize("frozen", [0, 1])
def test_it_has_pefts_weights_states_and_gradients_and_merges_them(
    tiny_encoder, tmp_path, monkeypatch, frozen
):
    schedule = Schedule(lora_rank=4, frozen_layers=frozen)
    ours = Holder(trainable_encoder(tiny_encoder, schedule)).eval()
    with monkeypatch.context() as patch:
        patch.setattr("hybrid_finetune.unpadded._PREFIXES", {})
        theirs = Holder(trainable_encoder(tiny_encoder, schedule)).eval()
    assert isinstance(ours.encoder, Unpadded) and not isinstance(theirs.encoder, Unpadded)
    weights, before = trained_weights(theirs), theirs()
    assert weights.keys() == trained_weights(ours).keys()
    assert any("layer.0." in name for name in weights) != frozen
    torch.manual_seed(0)
    for weight in weights.values():
        weight.normal_(std=0.15)
    ours.load_state_dict(weights, strict=False)
    save_file(weights, tmp_path / "w")
    expected = theirs()
    for model in (ours, restore(tiny_encoder, tmp_path / "w", Holder)):
        assert (model() - expected).abs().mean() < 0.03 < 0.15 < (before - expected).abs().mean()
    direction = torch.randn_like(expected)
    for model in (ours, theirs):
        (model() * direction).sum().backward()
    got, wanted = (
        torch.cat([m.get_parameter(name).grad.flatten() for name in weights]) for m in (ours, theirs)
    )
    assert (got - wanted).norm() < 0.08 * wanted.norm()


def test_outlying_channels_cost_no_precision_and_a_row_ignores_its_batch():
    torch.manual_seed(0)
    weight, bias, x = torch.randn(96, 128), torch.randn(96), torch.randn(200, 128)
    x[:, 0] += 60
    x[:, 1] *= 20
    weight[:, :2] /= 20
    x = x.to(hardware.dtype())
    layer, exact = product(weight, bias, x[:64]), x.float() @ weight.T + bias
    assert (layer(x) - exact).norm() < 0.03 * exact.norm()
    torch.testing.assert_close(layer(x[70:73]), layer(x)[70:73], atol=1e-4, rtol=1e-4)
    assert layer(torch.zeros_like(x)).isfinite().all()
