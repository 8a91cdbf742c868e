"""Builds circular-convolution.json with Nengo: PYTHONPATH=../../tools python build.py"""

import json

import nengo
import numpy as np
from export_nengo import export_with_results

DIMENSIONS = 8

vectors = np.random.RandomState(1).randn(2, DIMENSIONS)
vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

with nengo.Network(seed=1) as network:
    product = nengo.networks.CircularConvolution(256, DIMENSIONS)
    arrays = {name: nengo.networks.EnsembleArray(256, DIMENSIONS) for name in "ABC"}
    for name, vector, factor in zip("AB", vectors, (product.input_a, product.input_b)):
        nengo.Connection(nengo.Node(vector), arrays[name].input, synapse=None)
        nengo.Connection(arrays[name].output, factor)
    nengo.Connection(product.output, arrays["C"].input)
    for name, array in arrays.items():
        nengo.Probe(array.output, synapse=0.03, label=name)

with nengo.Simulator(network, progress_bar=False) as sim:
    model = export_with_results(sim, 300)
model["ideal"] = np.fft.irfft(np.prod(np.fft.rfft(vectors), axis=0)).tolist()
with open("circular-convolution.json", "w", encoding="utf-8") as file:
    json.dump(model, file, separators=(",", ":"))
