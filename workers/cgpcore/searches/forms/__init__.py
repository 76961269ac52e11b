"""`cgp-laws` with a form that the user gives, or with groups that share one.

A form is read and checked in `reading`. Its constants are fitted by Levenberg–Marquardt with variable projection
(`least_squares`), from many starts that are scaled to the data (`starts`, `multistart`). Groups share the constants in
which they do not differ (`sharing`). Where the form has gaps, or there is none, `gaps` proposes parts, and the filled
form with the shortest description is the result.
"""
