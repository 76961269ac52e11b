"""The kind `cgp-laws`: symbolic regression by minimum description length (MDL), which `fit` uses on tables.

Each target has a `TargetSearch`, which makes one short attempt after another. An attempt follows a `Plan`: it
transforms a sample of the rows, starts from formulas that linear algebra or annealing suggests, and runs a
`BestFirstSearch`. That grows a formula where its derivatives recommend (`growth`), fits its constants (`fitting`) and
rounds them (`rounding`). Between those attempts, a `ShapeSearch` fits sums of peaks, steps and decays (`shapes`). What
they find is simplified and offered to the `FormulaFront`, which keeps the best formula of each length. The result is
the formula with the shortest description.
"""
