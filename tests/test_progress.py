from cgplab import progress


def test_compiling_is_explained_once_and_a_line_stands_in_for_the_bar(capsys, monkeypatch):
    monkeypatch.setattr(progress, "LINE_SECONDS", 0)
    with progress.ProgressDisplay("study") as display:
        display.compiling("evolve")
        display.compiling("mutate")
        display.show(2, 9, lambda: f"time left {progress.duration(61)}")
    explanation, *lines = capsys.readouterr().err.splitlines()
    assert explanation.startswith("Compiling the search")
    assert lines == ["study: time left 0:01:01"]


def test_a_long_loop_says_how_far_it_has_come(monkeypatch, capsys):
    monkeypatch.setattr(progress, "LINE_SECONDS", 0)
    assert list(progress.tracked("ab", "Drawing")) == ["a", "b"]
    assert capsys.readouterr().err.splitlines() == ["Drawing: 0/2", "Drawing: 1/2"]
