import numpy as np
import pytest
from scipy.optimize import least_squares

from cgpcore.expressions.forms import Form, filled, gaps_in
from cgpcore.expressions.parsing import parse
from cgpcore.runs.settings import SettingError
from cgpcore.searches.forms.derivatives import linear_constants
from cgpcore.searches.forms.estimation import Training
from cgpcore.tasks.dataset import Dataset, Rows
from searches import finish, start

T = np.linspace(0.1, 8, 48)
DECAY = "A*exp(-t/tau) + c"


def noise(size, rows=48, seed=0):
    return size * np.random.default_rng(seed).standard_normal(rows)


def table(y, **columns):
    columns = columns or {"t": T}
    return Dataset(Rows(np.column_stack([*columns.values()]), y), tuple(columns), "y", 0)


def grouped(curves, t=T):
    names = tuple("abcdef"[: len(curves)])
    flags = np.eye(len(names)).repeat(len(t), axis=0)[:, len(names) == 2 :]
    features = ("t", *(f"run={name}" for name in names[len(names) == 2 :]))
    rows = Rows(np.column_stack([np.tile(t, len(names)), flags]), np.concatenate(curves) + noise(0.03, len(flags)))
    return Dataset(rows, features, "y", 0, categories={"run": names}, group="run")


def fitted(task, evaluations=100_000, **given):
    return finish(task, "cgp-laws", 0, {"evaluations": evaluations}, **given)


def constants(outcome, key="value"):
    return {
        (each["name"], each["group"]) if "group" in each else each["name"]: each[key]
        for each in outcome["extra"]["constants"]
    }


DECAYING = table(5 * np.exp(-T / 2) + 1 + noise(0.05))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a*t + e", ("a", "e")),
        ("a*e**(-t)", ("a",)),
        ("e**2/t", ("e",)),
        ("lambda*t + 1e3*pi", ("lambda",)),
        ("µ*t + μ", ("μ",)),
    ],
)
def test_which_names_are_constants(text, names):
    assert Form.read(text, ["t"]).constants == names


def test_a_part_gets_brackets_where_it_needs_them():
    text = "`why?`*?(t, `a,b`) - ? + ?"
    assert gaps_in(text) == [["t", "a,b"], [], []]
    assert filled(text, ["a + b", "c - d", "f + g"]) == "`why?`*(a + b) - (c - d) + f + g"


@pytest.mark.parametrize("name", ["tan", "sinh", "cosh", "asinh", "log2"])
def test_a_function_that_is_stored_by_its_definition_has_its_values(name):
    assert Form.read(f"{name}(t)", ["t"]).expression.values(T[:, None]) == pytest.approx(getattr(np, name)(T))


@pytest.mark.parametrize(
    ("text", "linear"), [("a*b*t + c", "ac"), ("(a + b*t)/(1 + c*t)", "ab"), ("a + (b - a)*exp(c*t)", "ab")]
)
def test_the_constants_that_are_solved_for_exactly(text, linear):
    assert "".join(np.array(list("abc"))[linear_constants(Form.read(text, ["t"]))]) == linear


@pytest.mark.parametrize(
    "text",
    [
        "a*exp(-t/b) + t**a/sqrt(b + t)",
        "log(a*t) - log10(b + t)*sin(a*t)*cos(b)",
        "tanh(a*t)*atan(b/t) + erf(a - t) + abs(t - b)",
        "min(a, t)*max(b, t) + asin(a/9)*sigmoid(b*t)",
    ],
)
def test_derivatives_agree_with_differences(text):
    at = np.array([1.3, 2.7])
    problem = Training.of(DECAYING, "squared", 0).problem(Form.read(text, ["t"]), np.zeros((2, 2)), lambda _: None)
    differences = (problem.values(at + 1e-6 * np.eye(2)) - problem.values(at - 1e-6 * np.eye(2))).T / 2e-6
    assert problem.jacobian(at) == pytest.approx(differences, rel=1e-5, abs=1e-7)


def test_constants_errors_and_correlations_are_those_of_scipy():
    outcome = fitted(DECAYING, form=DECAY)
    peer = least_squares(lambda p: p[0] * np.exp(-T / p[1]) + p[2] - DECAYING.rows.y, [5, 2, 1], xtol=1e-14, ftol=1e-14)
    covariance = np.linalg.inv(peer.jac.T @ peer.jac) * 2 * peer.cost / (len(T) - 3)
    errors = np.sqrt(covariance.diagonal())
    assert constants(outcome) == pytest.approx(dict(zip(("A", "tau", "c"), peer.x, strict=True)), rel=1e-6)
    assert [*constants(outcome, "standard_error").values()] == pytest.approx(errors, rel=1e-4)
    assert outcome["extra"]["uncertainty"][0]["correlations"] == pytest.approx(
        covariance / np.outer(errors, errors), abs=1e-4
    )
    assert np.mean((parse(outcome["expression"], 1).values(T[:, None]) - DECAYING.rows.y) ** 2) == pytest.approx(
        outcome["loss"]
    )
    assert outcome["stop_reason"] == "converged"


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-9, 0), (1e6, 0), (1, 2000)])
def test_a_narrow_peak_is_found_in_any_unit_and_has_a_positive_width(unit, offset):
    task = table(1e5 * (np.exp(-((T - 6.1) ** 2) / 0.18) + 0.3 + noise(0.002)), t=offset + unit * T)
    found = constants(fitted(task, form="A*exp(-(t - mu)**2/(2*s**2)) + c"))
    assert [(found["mu"] - offset) / unit, found["s"] / unit] == pytest.approx([6.1, 0.3], rel=0.01)


@pytest.mark.parametrize(("guess", "rates"), [("none", [0.3, 3]), ("k=5,m=1", [3, 0.3])])
def test_parts_that_could_change_places_follow_the_guesses(guess, rates):
    found = constants(fitted(table(np.exp(-3 * T) + np.exp(-0.3 * T)), form="a*exp(-k*t) + b*exp(-m*t)", guess=guess))
    assert [found["k"], found["m"]] == pytest.approx(rates)


def test_bounds_hold_and_equal_ones_fix_a_constant():
    outcome = fitted(DECAYING, form=DECAY, bounds="c=1:1, tau=:1.9", loss="squared")
    shape = np.exp(-T / 1.9)
    assert constants(outcome) == pytest.approx(
        {"A": shape @ (DECAYING.rows.y - 1) / (shape @ shape), "tau": 1.9, "c": 1}
    )
    assert [each.get("at_bound") for each in outcome["extra"]["constants"]] == [None, True, True]


def test_constants_that_cannot_be_told_apart_have_no_errors():
    outcome = fitted(DECAYING, form="A*exp(d - t/tau) + c")
    assert outcome["extra"]["uncertainty"][0]["confounded"] == [[0, 1]]
    assert [name for name, error in constants(outcome, "standard_error").items() if error is None] == ["A", "d"]


def test_the_constants_of_a_cubic_in_the_year_are_told_apart():
    outcome = fitted(table(T**3 + noise(0.1), t=2000 + T), form="a + b*t + c*t**2 + d*t**3")
    assert constants(outcome)["d"] == pytest.approx(1, abs=3 * constants(outcome, "standard_error")["d"])


def test_errors_allow_for_replicates_unless_the_loss_is_squared():
    t = np.linspace(0, 8, 12).repeat(10)
    task = table(2 * t + noise(0.3, 12).repeat(10) + noise(0.01, 120), t=t, trial=np.arange(120.0) % 10)
    careful, plain = (
        constants(fitted(task, form="a*t + b", loss=loss), "standard_error") for loss in ("auto", "squared")
    )
    assert careful["a"] / plain["a"] == pytest.approx(np.sqrt(118 / 10), rel=0.02)


def test_an_outlier_is_passed_over():
    y = DECAYING.rows.y + 3 * (np.arange(len(T)) == 20)
    outcome = fitted(table(y), form=DECAY)
    assert outcome["extra"]["uncertainty"][0]["outliers"] == [20]
    assert constants(outcome) == pytest.approx(
        constants(fitted(table(np.delete(y, 20), t=np.delete(T, 20)), form=DECAY))
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"form": "A*exp(-x/tau)"}, "uses no column"),
        ({"form": "A*exp(-time/tau) + b*temp"}, "did you mean Temp"),
        ({"form": "A*exp(-tiem/tau) + b*time*Temp"}, "did you mean time"),
        ({"form": "a*time + y"}, "is the target"),
        ({"form": "z = a*time"}, "the target is 'y'"),
        ({"form": "a*time + ?(T)"}, "takes columns"),
        ({"form": "e**time + e"}, "both as a constant and as Euler"),
        ({"form": "a*time.__class__"}, "is not allowed"),
        ({"form": "+".join(f"a{i}*time" for i in range(48))}, "at least 49 rows"),
        ({"form": "a*log(-time**2)"}, "is undefined"),
        ({"form": "V*time/(K + time)", "bounds": "K=0:"}, "does not converge"),
        ({"form": "a*time", "guess": "b=1"}, "no constant of the form"),
        ({"form": "a*time", "guess": "a=1,5"}, "cannot be read"),
        ({"form": "a*time", "guess": "a=nan"}, "no number"),
        ({"form": "a*time", "guess": "a=1", "bounds": "a=2:"}, "outside its bounds"),
        ({"form": "a*time", "bounds": "a=2"}, "LOW:HIGH"),
        ({"form": "a*time", "start": "time"}, "cannot be used with"),
        ({"guess": "a=1"}, "there is none"),
        ({"form": "a*time**b", "evaluations": 50}, "budget ended"),
    ],
)
def test_what_would_give_wrong_numbers_is_refused(given, message):
    with pytest.raises(SettingError, match=message):
        fitted(table(2 * T + 0.002 * T**2 + noise(0.01), time=T, Temp=noise(1)), **given)


@pytest.mark.parametrize("amplitudes", [(3, 5), (3, 5, 4)])
def test_groups_share_the_constants_in_which_they_do_not_differ(amplitudes):
    task = grouped([each * np.exp(-T / 2) + 1 for each in amplitudes])
    outcome = fitted(task, form=DECAY)
    own = {("A", name): each for name, each in zip("abc", amplitudes, strict=False)}
    assert constants(outcome) == pytest.approx(own | {"tau": 2, "c": 1}, rel=0.02)
    assert parse(outcome["expression"], len(task.features)).values(task.rows.x) == pytest.approx(task.rows.y, abs=0.12)


def test_a_group_whose_rows_are_all_held_out_is_refused():
    task = grouped([T, 2 * T])
    kept = np.append(np.arange(39), -1)
    last = Dataset(
        Rows(task.rows.x[kept], task.rows.y[kept]), ("t", "run=b"), "y", 0.9, categories=task.categories, group="run"
    )
    with pytest.raises(SettingError, match="'b' has no row to train on"):
        start(last, "cgp-laws", form="a*t")


def test_each_group_finds_its_own_peak():
    task = grouped([np.exp(-(((T - place) / 0.4) ** 2)) for place in (1, 4, 7)])
    found = constants(fitted(task, form="A*exp(-((t - mu)/w)**2)"))
    assert [found["mu", name] for name in "abc"] == pytest.approx([1, 4, 7], abs=0.03)


def test_one_form_is_found_for_all_groups():
    outcome = fitted(grouped([v * T[::4] / (k + T[::4]) for v, k in ((5, 1), (9, 3), (3, 0.4))], T[::4]), 10_000)
    assert outcome["extra"]["form"]["text"] == "c1 * t / (c2 + t)"


def test_a_part_is_found_from_the_columns_that_it_names():
    u = np.random.default_rng(1).uniform(1, 3, len(T))
    outcome = fitted(table(5 * np.exp(-T / 2) + 0.7 * u**2, t=T, u=u), 20_000, form="A*exp(-t/tau) + ?(u)")
    assert (outcome["extra"]["form"]["text"], outcome["solved"]) == ("A*exp(-t/tau) + c1 * u**2", True)
    assert constants(outcome) == pytest.approx({"A": 5, "tau": 2, "c1": 0.7})


@pytest.mark.parametrize("form", [DECAY, "A*exp(-t/tau) + ?"])
def test_a_checkpoint_changes_nothing(form):
    budget = {"evaluations": 9000}
    whole, first = (start(DECAYING, "cgp-laws", 0, budget, form=form) for _ in range(2))
    for _ in range(2):
        first.advance(0)
    second = start(DECAYING, "cgp-laws", 0, budget, first.checkpoint(), form=form)
    whole.advance()
    second.advance()
    assert all(whole.outcome()[key] == second.outcome()[key] for key in ("expression", "evaluations", "extra"))
