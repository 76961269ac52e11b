"""A made-up Liberty library, and a slow and obvious timing analysis of circuits in it."""

import numpy as np

from cgpcore.circuits.cells import NEGATIVE, POSITIVE
from cgpcore.circuits.mapped import CELL, PINS, TABLE

CELLS = {  # The function, the pins' sense, the area and the strength.
    "inv_1": ("!A", "negative", 3, 1),
    "inv_4": ("!A", "negative", 6, 4),
    "buf_1": ("A", "positive", 4, 2),
    "nand2": ("!(A*B)", "negative", 4, 1),
    "nand2_2": ("!(A*B)", "negative", 7, 2),
    "nor2": ("!(A+B)", "negative", 4, 0.7),
    "and2": ("A*B", "positive", 5, 1.5),
    "xor2": ("A^B", "non", 8, 0.6),
    "aoi21": ("!(A*B+C)", "negative", 5, 0.6),
    "oai21": ("!((A+B)*C)", "negative", 5, 0.6),
    "aoi221": ("!(A*B+C*D+E)", "negative", 8, 0.4),
}


def _table(kind, base, strength, slews):
    loads = (1, 6, 40)
    rows = (", ".join(f"{base + (3 + s**0.5 / 4) * c / strength + 2 * s**0.5:.3f}" for c in loads) for s in slews)
    values = ", ".join(f'"{row}"' for row in rows)
    return f'{kind} (t) {{ index_1 ("{str(slews)[1:-1]}"); index_2 ("{str(loads)[1:-1]}"); values ({values}); }}'


def _cell(name, function, sense, area, strength):
    pins, lines = sorted(filter(str.isalpha, set(function))), [f"cell ({name}) {{", f"area : {area};"]
    for i, pin in enumerate(pins):
        caps = f"rise_capacitance : {1 + strength + i / 5}; fall_capacitance : {1 + strength};"
        lines.append(f"pin ({pin}) {{ direction : input; capacitance : 2; {caps} }}")
    lines.append(f'pin (Y) {{ direction : output; function : "{function}";')
    for i, pin in enumerate(pins):
        lines.append(f'timing () {{ related_pin : "{pin}"; timing_sense : {sense}_unate;')
        for j, kind in enumerate(("cell_rise", "cell_fall", "rise_transition", "fall_transition")):
            lines.append(_table(kind, 4 * area + 3 * i - 3 * j, strength * (1 + j % 2 / 2), (5, 30 + 10 * i, 200)))
        lines.append("}")
    return "\n".join([*lines, "}", "}"])


def write_library(path, names=CELLS):
    head = """library (small) { delay_model : table_lookup; time_unit : "1ps"; capacitive_load_unit (1,ff);
        lu_table_template (t) { variable_1 : input_net_transition; variable_2 : total_output_net_capacitance;
        index_1 ("1, 2, 3"); index_2 ("1, 2, 3"); }"""
    path.write_text("\n".join([head, *(_cell(name, *CELLS[name]) for name in names), "}\n"]))
    return path


def _looked_up(surface, slew, load):
    def along(points, values, at):
        i = min(max(0, int(np.searchsorted(points, at)) - 1), len(points) - 2)
        return values[i] + (at - points[i]) / (points[i + 1] - points[i]) * (values[i + 1] - values[i])

    return along(surface.loads, along(surface.slews, surface.values, slew), load)


def naive_delay(circuit, technology):
    nodes = [(technology.cells[node[CELL]], node[: node[PINS]]) for node in circuit.nodes.tolist()]
    loads, times = np.zeros((circuit.first_cell + len(nodes), 2)), [[(0, 0), (0, 0)]] * circuit.first_cell
    for cell, sources in nodes:
        for pin, source in zip(cell.pins, sources, strict=True):
            loads[source] += pin.capacitances
    for cell, sources in nodes:
        load, own = loads[len(times)], []
        for edge in range(2):
            arcs = [
                (
                    arrival + _looked_up(pin.delays[edge], slew, load[edge]),
                    _looked_up(pin.slews[edge], slew, load[edge]),
                )
                for pin, source in zip(cell.pins, sources, strict=True)
                for sense, (arrival, slew) in ((POSITIVE, times[source][edge]), (NEGATIVE, times[source][1 - edge]))
                if pin.sense & sense
            ]
            own.append(np.max([(0, 0), *arcs], axis=0))
        times.append(own)
    return max(arrival for output in circuit.outputs for arrival, _ in times[output])


def naive_outputs(circuit, row):
    values = [0, *(row >> i & 1 for i in range(circuit.inputs))]
    for node in circuit.nodes.tolist():
        values.append(node[TABLE] >> sum(values[node[pin]] << pin for pin in range(node[PINS])) & 1)
    return [values[output] for output in circuit.outputs]
