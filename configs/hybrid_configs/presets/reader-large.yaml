# The one-pass reader on a large encoder, trained in full. Minutes on a GPU, most of a day on a CPU.
joint: true
voters:
  - kind: reader
    model: FacebookAI/xlm-roberta-large
    revision: c23d21b0620b635a76227c604d44e43a9f0ee389
    size: 512
    respell: true
    schedule: {epochs: 8, min_steps: 600, lora_rank: 0, learning_rate: 2.0e-5, max_grad_norm: 5}
