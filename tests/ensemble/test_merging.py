import random

import pytest

from hybrid.ballots import Ballot, Vote
from hybrid.ensemble.agreement import Agreement
from hybrid.ensemble.bands import Bands, fit_bands
from hybrid.ensemble.calibration import fit_calibrated
from hybrid.ensemble.candidates import Case
from hybrid.ensemble.cascade import budget_curve, fit_cascade
from hybrid.ensemble.panels import Ensemble, f1, fit_panels, verdict
from hybrid.records import Opinion
from tests.scripted import example

ROW = example("soup bad tea good", ("soup", "bad"))
RIGHT, WRONG = Vote((0, 4), (5, 8), "FOOD#QUALITY", 3, 6), Vote((9, 12), (13, 17), "FOOD#QUALITY", 7, 6)


@pytest.mark.parametrize("n", range(1, 8))
def test_equal_weights_are_the_papers_rule(n):
    panel = Agreement.equal(list("abcdefg"[:n]))
    for count in range(n + 1):
        ballots = [Ballot((RIGHT._replace(valence=1 + i), RIGHT) if i < count else ()) for i in range(n)]
        judged = panel.judge(ROW.sentence, ballots, "quadruplet")
        assert [one.certain for one in judged] == ([] if count <= n // 2 else [count == n])
        assert all(one.vote.valence == pytest.approx((count + 1) / 2) for one in judged)


def cases_of(accuracies, seed, count=120):
    rng = random.Random(seed)
    return [
        Case(ROW, {name: Ballot((RIGHT if rng.random() < p else WRONG,)) for name, p in accuracies.items()})
        for _ in range(count)
    ]


@pytest.mark.parametrize("method", ["weighted", "learned"])
@pytest.mark.parametrize("seed", range(2))
def test_two_weak_voters_do_not_outvote_a_strong_one(method, seed):
    voters = {"strong": 0.9, "weak": 0.4, "weaker": 0.35}
    cases = cases_of(voters, seed, 60)
    best = f1(Agreement.equal(["strong"]), cases, "3")
    assert f1(Agreement.equal(list(voters)), cases, "3") < best
    assert (
        f1(fit_panels(method, cases, "3", {"*": tuple(voters)}, [])["eng_restaurant"][0], cases, "3") >= best
    )


@pytest.mark.parametrize("method", ["weighted", "learned"])
def test_independent_voters_add_up_but_one_that_often_fails_stays_out(method):
    cases = cases_of(dict.fromkeys("abc", 0.75), 0)
    cases = [
        Case(ROW, c.ballots | {"d": Ballot((RIGHT,)) if i % 2 else Ballot(error="cut")})
        for i, c in enumerate(cases)
    ]
    panel = fit_panels(method, cases, "3", {"*": tuple("abcd")}, [])["eng_restaurant"][0]
    assert panel.voters == ("a", "b", "c")
    assert f1(panel, cases, "3") > max(f1(Agreement.equal([name]), cases, "3") for name in "abc")


def test_an_overconfident_voter_is_calibrated():
    rng = random.Random(0)
    draws = [(score, rng.random() < truth) for score, truth in [(0.99, 0.8), (0.6, 0.35)] * 400]
    cases = [
        Case(ROW, {"r": Ballot(((RIGHT if right else WRONG)._replace(pair_score=s),))}) for s, right in draws
    ]
    panel = fit_calibrated(["r"], cases, "3")["eng_restaurant"]
    assert [verdict(panel, case, "3")[0].confidence for case in cases[:2]] == pytest.approx(
        [0.8, 0.35], abs=0.05
    )


def test_of_near_identical_spans_the_likelier_stands_and_no_data_changes_no_score():
    panel = fit_calibrated(["r"], [], "3")["*"]
    ballot = Ballot(
        (
            RIGHT._replace(pair_score=0.5, opinion=(5, 12)),
            RIGHT._replace(pair_score=0.6),
            WRONG._replace(pair_score=0.1),
        )
    )
    (kept,) = panel.judge(ROW.sentence, [ballot], "quadruplet")
    assert (kept.vote.opinion, kept.confidence) == ((5, 8), pytest.approx(0.6))


def test_the_cascade_sends_on_only_what_the_gate_doubts():
    sure = Case(ROW, {"gate": Ballot((RIGHT._replace(pair_score=0.99),)), "costly": Ballot((RIGHT,))})
    unsure = [
        Case(ROW, {"gate": Ballot((WRONG._replace(pair_score=0.5 + i / 100),)), "costly": Ballot((RIGHT,))})
        for i in range(20)
    ]
    cases = [sure] * 80 + unsure
    ensemble = Ensemble(panels=fit_panels("learned", cases, "3", {"*": ("gate", "costly")}, ["gate"]))
    cascade = fit_cascade("gate", ensemble, cases, "3")
    curve = budget_curve(cascade, ensemble, cases, "3")
    assert 0.15 <= cascade.budget <= 0.25 and curve[0] < curve[0.25] == curve[1] == 1


def test_bands_follow_the_held_out_polarities():
    labelled = [(4.7, "negative"), (5.0, "neutral"), (5.3, "positive")]
    bands = fit_bands([(Opinion("a", valence=v), Opinion("a", polarity=p)) for v, p in labelled])
    assert [bands.polarity(valence) for valence, _ in labelled] == [polarity for _, polarity in labelled]
    assert fit_bands([]) == Bands()
