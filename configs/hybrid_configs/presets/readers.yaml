# A large and a base reader, both through LoRA: the most accurate preset that trains without a GPU.
joint: true
voters:
  - kind: reader
    name: large
    model: FacebookAI/xlm-roberta-large
    revision: c23d21b0620b635a76227c604d44e43a9f0ee389
    respell: true
    masking: 0.05
    schedule: {epochs: 5, batch_tokens: 896, lora_rank: 24, frozen_layers: 6, learning_rate: 4.0e-4, head_learning_rate: 7.0e-4, warmup: 0.04, max_grad_norm: 5}
  - kind: reader
    model: FacebookAI/xlm-roberta-base
    revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
    respell: true
    masking: 0.08
    schedule: {epochs: 8, min_steps: 150, lora_rank: 24, learning_rate: 6.0e-4, head_learning_rate: 7.0e-4, max_grad_norm: 5}
