"""Exports a network of 10,000 neurons that learns by PES, and times Nengo's own step.

    PYTHONPATH=tools:NENGO python test/spiking/nengo/pes.py FOLDER

compare.js then checks what it learns, and times it.
"""

import json
import pathlib
import sys
import time

import nengo
import numpy as np
from export_nengo import export_with_results

STEPS = 3000

folder = pathlib.Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for dimensions in (1, 4, 16):
    with nengo.Network(seed=1) as network:
        signal = nengo.Node(nengo.processes.WhiteSignal(60, high=3, rms=0.5 / dimensions**0.5), size_out=dimensions)
        pre = nengo.Ensemble(8000, dimensions, n_eval_points=1000)
        post, error = (nengo.Ensemble(1000, dimensions) for _ in range(2))
        nengo.Connection(signal, pre)
        untaught = nengo.solvers.NoSolver(np.zeros((8000, dimensions)))
        conn = nengo.Connection(pre, post, solver=untaught, learning_rule_type=nengo.PES(3e-4))
        nengo.Connection(post, error)
        nengo.Connection(signal, error, transform=-1)
        nengo.Connection(error, conn.learning_rule)
        nengo.Probe(post, synapse=0.01, label="post")
        nengo.Probe(error, synapse=0.01, label="error")
    with nengo.Simulator(network, progress_bar=False) as sim:
        model = export_with_results(sim, STEPS)
        times = []
        for _ in range(5):
            start = time.perf_counter()
            sim.run_steps(300)
            times.append((time.perf_counter() - start) / 300)
    model["nengo_step_ms"] = 1000 * min(times)
    (folder / f"pes-{dimensions}.json").write_text(json.dumps(model), encoding="utf-8")
