from hybrid.labelling.choice import least_certain
from tests.report.support import record


def rated(number, *confidences):
    opinions = [("soup", "good", "FOOD#QUALITY", 7.0, confidence) for confidence in confidences]
    return record(number, f"good soup {number}", *opinions)


def ids(records):
    return [one.id for one in records]


def test_the_weakest_opinion_ranks_a_row():
    rows = [rated(n, 0.9) for n in range(10, 40)] + [rated(1, 0.6), rated(2, 0.99, 0.4), rated(3, None)]
    assert ids(least_certain(rows, 2).records()) == [2, 1]
    assert ids(least_certain(rows, 99).records())[-1] == 3


def test_empty_rows_get_their_share_up_to_a_fifth():
    def chosen(found, empty):
        rows = [rated(n, 0.5) for n in range(found)] + [record(n, f"Visit {n}.") for n in range(empty)]
        choice = least_certain(rows, 20)
        return len(choice.doubtful), len(choice.empty)

    assert chosen(90, 10) == (18, 2)
    assert chosen(50, 50) == (16, 4)
    assert chosen(3, 50) == (3, 17)


def test_repeated_and_unread_rows_are_left_out():
    rows = [rated(1, 0.1)] * 9 + [rated(2, 0.9), record(3, " "), record(4, "Très bon.", status="failed")]
    choice = least_certain(rows, 5)
    assert (ids(choice.records()), choice.rows) == ([1, 2], 12)
