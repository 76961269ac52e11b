import numpy as np

from cgpcore.plugin import problem


@problem(inputs=["x"], outputs=["y"])
def cubic(program, rng, settings):
    x = np.linspace(-1, 1, 9)[:, None]
    return {"loss": np.mean((program(x) - x**3 + x) ** 2), "size": program.active_nodes}
