# The one-pass reader on a base English encoder.
voters:
  - kind: reader
    model: FacebookAI/roberta-base
    blanks: false
    schedule: {epochs: 12, batch_tokens: 384, learning_rate: 5.0e-4, head_learning_rate: 1.0e-3, lora_rank: 16, max_grad_norm: 5}
