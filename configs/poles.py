"""Two poles of unlike length on one cart, to be balanced without seeing any velocity (Wieland, 1991).

The controller sees only the cart's position and the poles' angles, so it needs a memory to tell how they move.
"""

import math

import numba
import numpy as np

from cgpcore.plugin import Setting, problem

TRACK, FALLEN = 2.4, math.radians(36)
CART_MASS, GRAVITY, FRICTION, STRONGEST_PUSH = 1.0, -9.8, 2e-6, 10.0
LONG, SHORT = (0.1, 0.5), (0.01, 0.05)  # Each pole's mass, and half of its length.
TICK = 0.01  # Seconds. The controller acts every second tick.


@numba.njit(inline="always")
def pole_terms(pole, angle, spin):
    """The force and the mass that a pole adds to the cart's, the cosine of its angle, and what turns it."""
    mass, length = pole
    sine, cosine = math.sin(angle), math.cos(angle)
    turning = FRICTION / (mass * length) * spin + GRAVITY * sine
    force = mass * length * spin * spin * sine + 0.75 * mass * cosine * turning
    return force, mass * (1 - 0.75 * cosine * cosine), cosine, turning


@numba.njit(inline="always", error_model="numpy")
def rates(state, push):
    _, speed, angle1, spin1, angle2, spin2 = state
    force1, mass1, cosine1, turning1 = pole_terms(LONG, angle1, spin1)
    force2, mass2, cosine2, turning2 = pole_terms(SHORT, angle2, spin2)
    cart = (push + force1 + force2) / (CART_MASS + mass1 + mass2)
    long, short = -0.75 / LONG[1] * (cart * cosine1 + turning1), -0.75 / SHORT[1] * (cart * cosine2 + turning2)
    return speed, cart, spin1, long, spin2, short


@numba.njit(inline="always")
def moved(s, rate, time):
    a, b, c, d, e, f = rate
    return s[0] + time * a, s[1] + time * b, s[2] + time * c, s[3] + time * d, s[4] + time * e, s[5] + time * f


@numba.njit(error_model="numpy")
def after_a_tick(state, push):
    """By the Runge–Kutta method of fourth order."""
    k1 = rates(state, push)
    k2 = rates(moved(state, k1, TICK / 2), push)
    k3 = rates(moved(state, k2, TICK / 2), push)
    k4 = rates(moved(state, k3, TICK), push)
    return moved(moved(moved(moved(state, k1, TICK / 6), k2, TICK / 3), k3, TICK / 3), k4, TICK / 6)


STEPS = Setting("steps", 100_000, "The steps of 0.02 s for which the poles must stay up.", low=1)
TILT = Setting("tilt", 4.5, "The long pole's first angle, in degrees.", low=-36, high=36)


@problem(STEPS, TILT, inputs=["position", "long", "short"], outputs=["push"], compile=True)
def double_pole(program, rng, settings):
    state, seen, steps = (0.0, 0.0, math.radians(settings.tilt), 0.0, 0.0, 0.0), np.empty(3), 0
    while steps < settings.steps:
        seen[0], seen[1], seen[2] = state[0] / 4.8, state[2] / 0.52, state[4] / 0.52
        push = STRONGEST_PUSH * min(max(program(seen)[0], -1.0), 1.0)
        state = after_a_tick(after_a_tick(state, push), push)
        if not (abs(state[0]) < TRACK and abs(state[2]) < FALLEN and abs(state[4]) < FALLEN):
            break
        steps += 1
    return {"loss": -steps, "steps": steps, "solved": steps == settings.steps}
