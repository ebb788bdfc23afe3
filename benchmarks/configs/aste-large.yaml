# The one-pass reader on a large English encoder, sized for a CPU.
voters:
  - kind: reader
    model: FacebookAI/roberta-large
    blanks: false
    masking: 0.05
    schedule: {epochs: 10, batch_tokens: 384, learning_rate: 5.0e-4, head_learning_rate: 1.0e-3, lora_rank: 16, frozen_layers: 10, max_grad_norm: 5}
