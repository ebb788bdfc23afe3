# The base reader of the `readers` preset, going on to learn from that whole system.
joint: true
voters:
  - kind: reader
    model: FacebookAI/xlm-roberta-base
    revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
    respell: true
    masking: 0.08
    start_from: readers/voters/reader
    replay: 0.25
    keep: 0.5
    schedule: {epochs: 3, lora_rank: 24, learning_rate: 4.0e-4, head_learning_rate: 3.0e-4, warmup: 0.03, max_grad_norm: 5}
