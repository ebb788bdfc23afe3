# The one-pass reader on a base encoder: no GPU needed. The starter is built like it.
joint: true
voters:
  - kind: reader
    model: FacebookAI/xlm-roberta-base
    revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
    respell: true
    masking: 0.08
    schedule: {epochs: 8, min_steps: 150, lora_rank: 24, learning_rate: 6.0e-4, head_learning_rate: 7.0e-4, max_grad_norm: 5}
