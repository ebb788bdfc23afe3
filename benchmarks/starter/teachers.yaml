# A large reader for English, one for the other languages, and student.yaml's reader for all.
joint: true
voters:
  - kind: reader
    name: english
    model: FacebookAI/roberta-large
    revision: 722cf37b1afa9454edce342e7895e588b6ff1d59
    langs: [eng]
    masking: 0.05
    schedule: {epochs: 6, batch_tokens: 640, lora_rank: 24, frozen_layers: 6, learning_rate: 4.0e-4, head_learning_rate: 7.0e-4, warmup: 0.04, max_grad_norm: 5}
  - kind: reader
    name: large
    model: FacebookAI/xlm-roberta-large
    revision: c23d21b0620b635a76227c604d44e43a9f0ee389
    langs: [jpn, rus, tat, ukr, zho]
    respell: true
    masking: 0.05
    schedule: {epochs: 5, batch_tokens: 896, lora_rank: 24, frozen_layers: 6, learning_rate: 4.0e-4, head_learning_rate: 7.0e-4, warmup: 0.04, max_grad_norm: 5}
  - kind: reader
    model: FacebookAI/xlm-roberta-base
    revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
    respell: true
    masking: 0.08
    start_from: readers/voters/reader
    replay: 0.25
    keep: 0.5
    schedule: {epochs: 3, lora_rank: 24, learning_rate: 4.0e-4, head_learning_rate: 3.0e-4, warmup: 0.03, max_grad_norm: 5}
