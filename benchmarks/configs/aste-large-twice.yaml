# Two runs of the one-pass reader on a large English encoder, voting together. The first is aste-large.yaml's.
voters:
  - kind: reader
    model: FacebookAI/roberta-large
    blanks: false
    masking: 0.05
    schedule: {epochs: 10, batch_tokens: 384, learning_rate: 5.0e-4, head_learning_rate: 1.0e-3, lora_rank: 16, frozen_layers: 10, max_grad_norm: 5}
  - kind: reader
    name: second
    model: FacebookAI/roberta-large
    blanks: false
    masking: 0.05
    schedule: {epochs: 9, batch_tokens: 224, learning_rate: 3.5e-4, head_learning_rate: 6.0e-4, lora_rank: 16, frozen_layers: 10, max_grad_norm: 5, seed: 1}
