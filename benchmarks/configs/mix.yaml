# Every kind of voter, and both kinds of rule, at a size for a CPU. The reader is the `reader` preset's.
extends: small
voters:
  - kind: reader
    model: FacebookAI/xlm-roberta-base
    revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
    respell: true
    masking: 0.08
    schedule: {epochs: 8, min_steps: 150, lora_rank: 24, learning_rate: 6.0e-4, head_learning_rate: 7.0e-4, max_grad_norm: 5}
  - kind: promptreader
    blanks: false
    schedule: {epochs: 2, batch_tokens: 100, learning_rate: 6.0e-4, head_learning_rate: 1.0e-3, warmup: 0.1, lora_rank: 16, frozen_layers: 4}
  - kind: extractor
    demonstrations: 1
    schedule: {epochs: 4, learning_rate: 9.0e-4, lora_rank: 32, batch_tokens: 1280}
    epochs_by_language: {jpn: 1, rus: 1, tat: 1, ukr: 1, zho: 1}
  - kind: prompted
    demonstrations: 3
ensemble: learned
early_stop: false
edits: true
held_out: 100
rules: {sentences: 60, per_kind: 1}
