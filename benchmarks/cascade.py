"""How much of a costly reader's gain the cascade keeps. All is fitted on DEV, and scored on TEST.

python benchmarks/cascade.py --set CHEAP_SYSTEM COSTLY_SYSTEM DEV TEST [--set ...]

Each system is one reader that has not learnt from DEV or TEST. The last line is the mean over the sets.
"""

import argparse
from pathlib import Path

import numpy as np

import hybrid
from hybrid.ensemble.candidates import Case
from hybrid.ensemble.cascade import fit_cascade
from hybrid.ensemble.panels import Ensemble, fit_panels, verdict
from hybrid.evaluation.metrics import Tally, tally
from hybrid.training.material import read_examples

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--set", nargs=4, action="append", type=Path, required=True)
arguments = parser.parse_args()
BUDGETS = 0, 0.2, 0.4, 0.6, 1


def cases_of(path, systems):
    lang, _, domain = next(iter(systems["cheap"].manifest.conventions.implicit)).partition("_")
    examples = read_examples(path, lang, domain)
    asked = [("reader", example.sentence) for example in examples]
    cast = {name: system.election.ballots(asked, None) for name, system in systems.items()}
    return [
        Case(example, {name: own[at] for name, own in cast.items()}) for at, example in enumerate(examples)
    ]


def outcome(case, ensemble, cascade, task):
    panels = ensemble.for_corpus(case.example.sentence.corpus)
    sent = not cascade.settles(case.ballots["cheap"])
    panel = panels[0] if sent else next(panel for panel in panels if panel.voters == ("cheap",))
    found = [one.vote.to_opinion(case.example.sentence) for one in verdict(panel, case, task)]
    return tally(found, case.example.opinions, task), sent


def show(label, curve):
    f1, sent = curve
    kept = (f1[BUDGETS.index(0.4)] - f1[0]) / (f1[-1] - f1[0] or np.nan)
    cells = (
        f"{budget:.0%} ({share:.0%} sent): {100 * value:.2f}"
        for budget, value, share in zip(BUDGETS, f1, sent, strict=True)
    )
    print(label, *cells, f"kept at 40%: {kept:.0%}", sep=" | ", flush=True)


curves = []
for cheap, costly, dev, test in arguments.set:
    systems = {"cheap": hybrid.load(cheap), "costly": hybrid.load(costly)}
    task, held_out, cases = systems["cheap"].task, cases_of(dev, systems), cases_of(test, systems)
    ensemble = Ensemble(panels=fit_panels("learned", held_out, task, list(systems), list(systems)))
    fitted, curve = fit_cascade("cheap", ensemble, held_out, task), []
    for budget in BUDGETS:
        cascade = fitted.model_copy(update={"budget": budget})
        tallies, sent = zip(*(outcome(case, ensemble, cascade, task) for case in cases), strict=True)
        curve.append((Tally.total(tallies).f1, np.mean(sent)))
    curves.append(np.transpose(curve))
    show(f"{costly.name}, deciding {'+'.join(ensemble.for_corpus('*')[0].voters)}", curves[-1])
show("mean", np.mean(curves, 0))
