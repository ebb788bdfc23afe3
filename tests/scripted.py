"""An engine that gives scripted replies, for faults that a real model cannot be made to commit on demand."""

from hybrid.ballots import Sentence
from hybrid.labelled import Conventions, located
from hybrid.llm.model import LanguageModel
from hybrid.llm.prompts import Prompter
from hybrid.records import Opinion
from hybrid.taxonomy import built_in
from hybrid_serving.engine import Completion
from hybrid_serving.settings import EngineSettings


class ScriptedEngine:
    """`script` maps a prompt's text and its request to a reply, or to a whole Completion."""

    def __init__(self, model, script, context=8192):
        from tokenizers import Tokenizer

        self.script, self.context, self.requests, self.up = script, context, [], True
        self._tokenizer = Tokenizer.from_file(f"{model}/tokenizer.json")

    def text(self, request):
        return self._tokenizer.decode(list(request.prompt), skip_special_tokens=False)

    def generate(self, requests):
        self.requests += requests
        replies = [self.script(self.text(request), request) for request in requests]
        return [reply if isinstance(reply, Completion) else Completion(reply, "stop") for reply in replies]

    def healthy(self):
        return self.up

    def close(self):
        pass


def sentence(text, lang="eng", domain="restaurant"):
    return Sentence(text, lang, domain)


def example(text, *pairs, lang="eng", category="FOOD#QUALITY"):
    opinions = [Opinion(aspect, opinion, category, 3.0, 6.0) for aspect, opinion in pairs]
    return located(text, sentence(text, lang), opinions, "3")


def scripted_prompter(model, script, pool=(), context=8192, retries=2):
    llm = LanguageModel(EngineSettings(model=str(model)), retries=retries)
    llm.engine = ScriptedEngine(model, script, context)
    return Prompter(llm, pool, built_in(), Conventions(task="3", implicit={"eng_restaurant": ()}))
