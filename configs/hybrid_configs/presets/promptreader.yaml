# PromptReader as published, for English polarity triplets. It needs the `syntax` extra and its spaCy model.
voters:
  - kind: promptreader
    model: google-bert/bert-base-uncased
    parsers: {eng: en_core_web_sm}
    blanks: false
    # 56 tokens are about two sentences, each with all of its queries.
    schedule: {epochs: 50, batch_tokens: 56, learning_rate: 1.0e-5, warmup: 0.1, lora_rank: 0}
ensemble: equal
