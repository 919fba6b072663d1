"""Culvert's converters and transforms agree with Java's jars on generated cases, apart from the listed rulings.

Each case has a seed of its own. For a wider search, set CULVERT_CASES to the number of cases of each kind.
"""

import json
import os
import random
from collections import Counter
from functools import partial

import pytest

from harness import provision
from support.differential import cases, debezium, rulings
from support.differential.sides import ask_culvert, ask_java

CASES_OF_EACH_KIND = int(os.environ.get("CULVERT_CASES", 200))
KINDS = {name: partial(cases.transformed, name=name) for name in cases.TRANSFORMS} | {
    kind.__name__: kind
    for kind in (cases.converted, cases.chained, cases.filtered, cases.date_written, cases.date_read, cases.routed)
}


def compare(case, java, ours):
    """A verdict for each record, or one for a case that is refused."""
    if "refused" in java or "refused" in ours:
        if "refused" in java:
            return ["both refuse" if "refused" in ours else None]
        return [rulings.explain_refusal(case, java, ours)]
    return [_compare_record(case, *results) for results in zip(case["records"], java, ours, strict=True)]


def _compare_record(case, record, java, ours):
    if all(result and "failed" in result for result in (java, ours)):
        return "both fail"
    return "equal" if java == ours else rulings.explain(case, record, java, ours)


def _describe(seed, case, java, ours, index):
    if "refused" not in java and "refused" not in ours:
        case, java, ours = case | {"records": [case["records"][index]]}, java[index], ours[index]
    return f"{seed}: {json.dumps(case)}\nJava:    {json.dumps(java)}\nCulvert: {json.dumps(ours)}"


@pytest.mark.long
def test_culvert_agrees_with_apaches_jars():
    assert_agreement(KINDS)


@pytest.mark.parametrize(
    ("version", "kinds"),
    [
        (provision.DEBEZIUM_VERSION, [debezium.unwrapped, debezium.reduced, debezium.rerouted]),
        ("2.7.4.Final", [debezium.unwrapped_by_old_keys]),
    ],
    ids=["current", "old"],
)
def test_culvert_agrees_with_debeziums_jars(version, kinds):
    assert_agreement({kind.__name__: kind for kind in kinds}, provision.debezium(version))


def assert_agreement(kinds, *jar_folders):
    seeds = [(kind, number) for kind in kinds for number in range(CASES_OF_EACH_KIND)]
    questions = [kinds[kind](random.Random(f"{kind}{number}")) for kind, number in seeds]
    counts_by_kind, disagreements = {kind: Counter() for kind in kinds}, []
    answers = ask_java(questions, *jar_folders), ask_culvert(questions)
    for seed, case, java, ours in zip(seeds, questions, *answers, strict=True):
        verdicts = compare(case, java, ours)
        counts_by_kind[seed[0]].update(verdicts)
        if None in verdicts:
            disagreements.append(_describe(seed, case, java, ours, verdicts.index(None)))
    print(*sum(counts_by_kind.values(), Counter()).most_common(), sep="\n")
    assert not disagreements, f"{len(disagreements)} cases differ; the shortest is {min(disagreements, key=len)}"
    for kind, counts in counts_by_kind.items():
        assert counts["equal"] > counts.total() / 4, f"too few {kind} cases get as far as a result: {counts}"
