"""The answer in words: which setting is best on a problem, how sure that is, and what limits the claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cgplab.analysis.levels import least_friedman_p, least_paired_p
from cgplab.reporting.comparison import Comparison
from cgplab.reporting.fairness import has_unlike_budgets, unevenness
from cgplab.reporting.notation import counted, interval, listed, number, p_value, probability
from cgplab.reporting.suites import SuiteRanking

_FEW_SEEDS = 10


@dataclass(frozen=True)
class Verdict:
    problem: str
    leaders: Sequence[str]
    """The setting in the first place, or all that tie for it."""
    standing: str
    """clear, open or none."""
    headline: str
    sentences: Sequence[str]
    warnings: Sequence[str] = ()
    """What makes the comparison uneven."""

    @property
    def winner(self) -> str:
        return listed(self.leaders)


def _effort(comparison: Comparison) -> Iterator[str]:
    known, unit = comparison.started[0].numbers.get, comparison.measure.title
    solved = f"It solved {known('solved'):,} of {counted(known('runs', 0), 'run')}"
    if known("estimate") is None:
        least = number(known("estimate_at_least"))
        yield f"{solved}, so the data cannot bound its mean from above. It needs at least {least} {unit} on average."
    else:
        text = f"{solved} and needs {number(known('estimate'))} {unit} on average"
        if known("estimate_high") is None:
            yield f"{text}; an interval needs two runs that differ."
        else:
            yield f"{text} (95% interval {interval(known('estimate_low'), known('estimate_high'))})."


def _value(comparison: Comparison) -> Iterator[str]:
    measure, known = comparison.measure, comparison.started[0].numbers.get
    text = f"Its median {measure.title} is {measure.write(known('estimate'))} over {counted(known('runs', 0), 'run')}"
    if known("estimate_low") is not None:
        text += f" (95% interval {interval(known('estimate_low'), known('estimate_high'), measure.write)})"
    yield f"{text}, and {'higher' if measure.higher_is_better else 'lower'} is better."
    if (recovered := known("recovered")) is not None:
        yield f"It found the true formula in {counted(recovered, 'run')}."


def _result(comparison: Comparison) -> Iterator[str]:
    if comparison.measure.needs_solution and not comparison.anything_solved:
        yield "No run solved the problem, so the runs are ranked by how close they came."
        closeness = comparison.family.training_measure
        if closeness.is_in(first := comparison.started[0].setting) and closeness.median(first):
            yield f"Its median {closeness.title} is {closeness.write(closeness.median(first))}."
    else:
        yield from (_effort if comparison.measure.is_effort else _value)(comparison)


def _tie(comparison: Comparison) -> Iterator[str]:
    costs = comparison.costs[:, : len(comparison.leaders)]
    if len(costs) and (costs == costs[:, :1]).all():
        yield "They have the same result on every seed."
    else:
        yield "Their wins and losses balance."
    yield f"The figures that follow are those of {comparison.started[0].title}."


def _chances(comparison: Comparison) -> Iterator[str]:
    if (chances := comparison.placed[0].chances) is None:
        yield "The settings have no finished seed in common, so all their runs are ranked together."
        return
    yield f"Its chance to come first on a new seed, p(best), is {probability(chances.p_best)}."
    if chances.is_shown and len(comparison.leaders) == 1:
        yield f"The probability that no setting has a higher chance is {probability(chances.p_largest)}."


def _tests(comparison: Comparison) -> Iterator[str]:
    paired_tests = comparison.paired_tests
    wins, closest = (
        sum(paired_test.won for paired_test in paired_tests),
        max(paired_tests, key=lambda paired_test: (not paired_test.won, paired_test.p)),
    )
    yield (
        f"It is significantly better than {wins} of {counted(len(paired_tests), 'other setting')} "
        f"(paired Wilcoxon tests at p < {comparison.level:.2g}); "
        f"against {'the closest, ' * (len(paired_tests) > 1)}{closest.rival.title}, p = {p_value(closest.p)}."
    )
    if mixed := [paired_test.rival.title for paired_test in paired_tests if paired_test.outcome == "mixed"]:
        yield f"Where it loses to {listed(mixed)}, it loses by more than it wins elsewhere."
    if against := comparison.against_control:
        better = listed([paired_test.ranked.title for paired_test in against if paired_test.won]) or "no setting"
        worse = listed([paired_test.ranked.title for paired_test in against if paired_test.lost]) or "no setting"
        control = against[0].rival.title
        if any(paired_test.won or paired_test.lost for paired_test in against):
            yield f"The control, {control}, loses significantly to {better}, and beats {worse}."
        else:
            yield f"No setting differs significantly from the control, {control}."


def _limits(comparison: Comparison) -> Iterator[str]:
    started = comparison.started
    counts = [len(ranked.setting) for ranked in started]
    if max(counts) == 1:
        yield "With one seed there is no measure of spread."
    elif comparison.paired_tests and least_paired_p(max(counts)) >= comparison.level:
        yield f"With {max(counts)} seeds no difference can reach that level."
    elif max(counts) < _FEW_SEEDS and len(counts) > 1:
        yield f"With {max(counts)} seeds only a large difference can show."
    if len(comparison.placed) > 1 and 0 < len(comparison.costs) < max(counts):
        yield f"The ranking uses the {counted(len(comparison.costs), 'seed')} that all settings have."
    if failed := [each.title for each in comparison.placed if not len(each.setting)]:
        yield f"Every run of {listed(failed)} failed, and a failed run ranks last."
    if waiting := sum(not len(each.setting) and not each.place for each in comparison.ranking):
        yield f"This leaves out {counted(waiting, 'setting')} with no finished run."
    if lacking := [each.title for each in comparison.ranking if len(each.setting) and each not in started]:
        also = " or do not say which runs were solved" * comparison.measure.needs_solution
        yield f"This leaves out {listed(lacking)}, whose results give no {comparison.measure.title}{also}."
    if len(counts) > 2 and any(ranked.cell.label == started[0].cell.label for ranked in started[1:]):
        yield "The best of a sweep is partly luck: measure it again on new seeds before quoting its score."


def _standing(leaders: int, is_clear: bool, is_even: bool) -> tuple[str, str]:
    if leaders > 1:
        return "open", "tie"
    if not is_even:
        return "open", "leads, but on unequal budgets"
    return ("clear", "is best") if is_clear else ("open", "leads, but not clearly")


def verdict_on(comparison: Comparison) -> Verdict:
    """A setting is called best only if it beats every other in the paired tests."""
    if not comparison.started:
        return Verdict(comparison.title, [], "none", "No run has finished.", [])
    leaders, sentences = [ranked.title for ranked in comparison.leaders], list(_result(comparison))
    if len(comparison.placed) == 1:
        under = " under these bounds" * bool(comparison.group.bounds) + " of this sort" * bool(
            comparison.group.indicator
        )
        standing, headline = "none", f"is the only setting with runs{under}, so there is nothing to compare"
    else:
        standing, headline = _standing(len(leaders), comparison.beats_all, not has_unlike_budgets(comparison))
        if comparison.measure.needs_solution and not comparison.anything_solved:
            standing, headline = "open", f"{'tie, and' if leaders[1:] else 'comes closest, but'} nothing was solved"
        sentences = [*(_tie(comparison) if leaders[1:] else ()), *sentences, *_chances(comparison), *_tests(comparison)]
    sentences += _limits(comparison)
    if comparison.group.bounds:
        sentences.append("Circuits under other bounds, or under none, are ranked apart.")
    if indicator := comparison.group.indicator:
        rule = "A filled cell counts by how far its loss is below" if indicator.grid else "The reference point is"
        sentences.append(f"{rule} {indicator.reference_text}.")
    title = f"{comparison.title}, by {comparison.measure.title}"
    return Verdict(title, leaders, standing, headline, sentences, list(unevenness(comparison)))


def verdict_across(suite: SuiteRanking) -> Verdict:
    """A setting is called best if Friedman's and Nemenyi's tests set it apart from all, or it is best everywhere."""
    tests, titles, problems = suite.tests, suite.titles, len(suite.comparisons)
    leaders = titles[: int((suite.places == 1).sum())]
    whose, rank = "their" if leaders[1:] else "its", number(tests.mean_ranks[0])
    sentences = [f"Over {problems} problems, {whose} mean rank among {len(titles)} settings is {rank}."]
    beaten = sum(map(suite.is_significant, tests.nemenyi_p(0)))
    everywhere = all(each.beats_all and each.leaders[0].title == titles[0] for each in suite.comparisons)
    if everywhere:
        sentences.append("On each of these problems it is significantly better than every other setting.")
    p = f"p = {p_value(tests.friedman_p)}, tested at {suite.level:.2g}"
    if suite.differ:
        sentences.append(
            f"Friedman's test finds that the settings differ ({p}), and by Nemenyi's test {titles[0]} "
            f"is significantly better than {beaten} of {counted(len(titles) - 1, 'other')}."
        )
    else:
        sentences.append(f"Friedman's test finds no significant difference ({p}).")
    if least_friedman_p(problems, 2) >= suite.level:
        sentences.append(f"That test counts each problem once, and {problems} problems are too few to show much.")
    if suite.left_out:
        sentences.append(f"This leaves out {listed(suite.left_out)}, for lack of runs on some of the problems.")
    is_even = not any(map(has_unlike_budgets, suite.comparisons))
    standing, headline = _standing(len(leaders), everywhere or beaten == len(titles) - 1, is_even)
    measures = listed(list(dict.fromkeys(each.measure.title for each in suite.comparisons)))
    return Verdict(f"{suite.title} overall, by {measures}", leaders, standing, headline, sentences)
