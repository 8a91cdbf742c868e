"""Exports each simulation in Nengo's example notebooks, with Nengo's own results.

    PYTHONPATH=tools:NENGO python test/spiking/nengo/notebooks.py NENGO FOLDER [SEED]

NENGO is a checkout of nengo/nengo. compare.js then runs what is in FOLDER.
"""

import ast
import contextlib
import io
import itertools
import json
import pathlib
import sys
import warnings
from unittest import mock

import nengo
import numpy as np
from export_nengo import export_with_results

STEPS = 600
DRAWING = ["matplotlib", "matplotlib.pyplot", "mpl_toolkits", "mpl_toolkits.mplot3d"]
DRAWING += ["nengo.utils.matplotlib", "nengo.utils.ipython"]
Simulator = nengo.Simulator


def statements_of(notebook):
    for cell in json.loads(notebook.read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            lines = (line for line in cell["source"] if not line.startswith("%"))
            yield from ast.parse("".join(lines)).body


def exporting_simulator(names):
    class Exporting(Simulator):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **{**kwargs, "progress_bar": False})
            try:
                model = export_with_results(self, STEPS)
            except Exception as error:  # compare.js tells a refusal from a crash
                model = {"refused" if type(error) is ValueError else "crashed": repr(error)}
            next(names).write_text(json.dumps(model), encoding="utf-8")

        def run(self, *args, **kwargs):
            pass

    return Exporting


def main(checkout, folder, seed="0"):
    warnings.simplefilter("ignore")
    nengo.rc["decoder_cache"]["enabled"] = "False"
    sys.modules.update({name: mock.MagicMock() for name in DRAWING})
    folder = pathlib.Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in sorted(pathlib.Path(checkout, "docs/examples").rglob("*.ipynb")):
        np.random.seed(int(seed))
        names = (folder / f"{notebook.stem}-{i}.json" for i in itertools.count(1))
        nengo.Simulator, scope = exporting_simulator(names), {}
        for statement in statements_of(notebook):
            # Plots fail, as they are given shorter runs than they expect.
            with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
                exec(compile(ast.Module([statement], []), notebook.name, "exec"), scope)


main(*sys.argv[1:])
