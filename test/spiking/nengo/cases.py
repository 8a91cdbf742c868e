"""Exports small networks, each with Nengo's results, that between them use all of the exporter.

    PYTHONPATH=tools:NENGO python test/spiking/nengo/cases.py test/spiking/fixtures/nengo

The tests read those files, and so need no Python. This also checks what the exporter refuses.
"""

import json
import pathlib
import sys
import warnings

import nengo
import numpy as np
from export_nengo import export, export_with_results
from nengo import Connection, Ensemble, Node, Probe
from nengo.processes import BrownNoise, FilteredNoise, WhiteSignal

STEPS = 60
random = np.random.RandomState(1)


def wave():
    return Node(lambda t: [np.sin(40 * t), np.cos(25 * t)], label="wave")


def driven(source, size=6, **settings):
    ensemble = Ensemble(size, 2, **settings)
    Connection(source, ensemble, synapse=None)
    return ensemble


def inputs():
    for process in (WhiteSignal(1, high=40), FilteredNoise(), BrownNoise(), FilteredNoise(seed=3)):
        Probe(Node(process, size_out=2), label="process")
    reused = np.zeros(1)

    def overwrite(t):
        reused[:] = t
        return reused

    Probe(Node(overwrite), label="reused")
    Probe(Node(lambda t: np.random.rand()), label="drawn")
    source, product = wave(), Node(size_in=1)
    Connection(source[::-1], product, function=lambda x: x[0] ** 2 * x[1], synapse=None)
    Probe(product, label="product")
    Probe(source, sample_every=0.01, label="every ten")
    Probe(source, sample_every=0.0025, synapse=0.005, label="unevenly")
    Probe(driven(source, noise=FilteredNoise()).neurons, "input", label="noisy")
    for synapse in (nengo.Lowpass(0.01), nengo.Alpha(0.004), nengo.LinearFilter([0.02, 1], [0.005, 1])):
        node = Node(synapse, size_in=2, size_out=2)
        Connection(source, node, synapse=None)
        Probe(node, label="filtering node")


def neurons():
    source = wave()
    resting = {"refractory_time": nengo.dists.Uniform(0, 0.02)}
    for kind in (
        nengo.LIF(min_voltage=-np.inf, initial_state=resting),
        nengo.AdaptiveLIF(tau_n=0.02, inc_n=0.05, amplitude=0.5),
        nengo.AdaptiveLIFRate(tau_n=0.02),
        nengo.SpikingRectifiedLinear(amplitude=2),
        nengo.Sigmoid(tau_ref=0.00249),
        nengo.Tanh(tau_ref=0.002),
        nengo.RegularSpiking(nengo.Tanh(tau_ref=0.002)),
        nengo.Izhikevich(),
    ):
        ensemble = driven(source, neuron_type=kind)
        for attribute in kind.probeable:
            Probe(ensemble.neurons[::2], attribute, label=f"{type(kind).__name__} {attribute}")
    Probe(ensemble[1], "input", label="input")
    Probe(ensemble, "scaled_encoders", sample_every=0.03, label="encoders")
    Probe(driven(source, neuron_type=nengo.Direct()), synapse=0.005, label="direct")


def transforms():
    source = wave()
    wide = Node(size_in=12)
    Connection(source, wide, transform=random.randn(12, 2), synapse=None)
    entries = [[0, 11], [2, 3], [2, 5], [0, 0]]
    for label, transform in {
        "sparse": nengo.Sparse((4, 12), indices=entries, init=random.randn(4)),
        "line": nengo.Convolution(3, (6, 2), (3,), (2,), "same"),
        "planar line": nengo.Convolution(2, (2, 6), (2,), (1,), channels_last=False, groups=2),
    }.items():
        result = Node(size_in=transform.size_out)
        Connection(wide[::-1], result[::-1], transform=transform, synapse=0.003)
        Probe(result, label=label)
    pre, post = driven(source, 8), Ensemble(7, 3)
    solver = nengo.solvers.LstsqL2(weights=True)
    conn = Connection(pre, post[1:], solver=solver)
    Connection(source[[0, 0, 1]], post.neurons[[4, 1, 2]], transform=[1, -2, 3])
    Probe(post.neurons, "input", label="solved")
    Probe(conn, "output", label="output")
    Probe(conn, "output", synapse=0.004, label="filtered output")
    Probe(conn, "input", label="input")
    Probe(conn, "weights", sample_every=0.05, label="weights")


def learning():
    source = wave()
    pre = driven(source, 9)
    full = {"solver": nengo.solvers.LstsqL2(weights=True)}
    both = [nengo.BCM(1e-7), nengo.Oja(1e-5, beta=2)]
    for label, rules, settings in (
        ("pes", nengo.PES(0.01), {}),
        ("pes alpha", nengo.PES(0.01, pre_synapse=nengo.Alpha(0.003)), {}),
        ("pes weights", nengo.PES(0.01), full),
        ("pes neurons", nengo.PES(0.001, pre_synapse=None), {"transform": np.zeros((3, 4))}),
        ("rls", nengo.RLS(0.1), {}),
        ("bcm", both[0], full),
        ("oja", both[1], full),
        ("bcm and oja", both, full),
    ):
        post = driven(source, 5)
        ends = (pre.neurons[2:6], post.neurons[1:4]) if "transform" in settings else (pre, post)
        conn = Connection(*ends, learning_rule_type=rules, **settings)
        Probe(conn, "weights", synapse=0.002, sample_every=0.02, label=label)
        Probe(post, synapse=0.01, label=f"{label} result")
        rule = conn.learning_rule[0] if rules is both else conn.learning_rule
        if rule.size_in > 0:
            Connection(post, rule)
            Connection(source, rule, transform=0.5)
        for attribute in sorted(set(rule.probeable) - {"delta", "inv_gamma"}):
            Probe(rule, attribute, sample_every=0.02, label=f"{label} {attribute}")
    memory = Ensemble(6, 2)
    conn = Connection(source, memory, learning_rule_type=nengo.Voja(0.1))
    Connection(Node(lambda t: -0.5 * (t > 0.03)), conn.learning_rule, synapse=None)
    Probe(conn.learning_rule, "scaled_encoders", sample_every=0.01, label="voja")


class Leaky(nengo.RectifiedLinear):
    state = {"level": nengo.dists.Uniform(0, 5)}
    tau = 0.01

    def rates(self, x, gain, bias):
        return np.maximum(self.current(x, gain, bias), 0)

    def step(self, dt, J, output, level):
        level += (J - level) * dt / self.tau
        output[...] = np.maximum(level, 0)


def holes():
    source = wave()
    ensemble = driven(source, neuron_type=Leaky())
    gate = Node(lambda t, x: [x[0] * x[1], t > 0.03], size_in=2, label="gate")
    Connection(ensemble, gate, synapse=None)
    squared = Node(size_in=1)
    Connection(gate[0], squared, function=np.square)
    world = {"position": 0.0}

    def move(t, x):
        world["position"] += float(x[0])

    def sense(t):
        return 0 * world["position"] + t

    Connection(squared, Node(move, size_in=1, size_out=0))
    Probe(Node(sense), label="sensed")
    Probe(ensemble.neurons, "level", label="level")
    Probe(gate, label="gate")
    Probe(squared, label="squared")


class Doubling(nengo.Lowpass):
    def make_step(self, *args):
        step = super().make_step(*args)
        return lambda t, x: 2 * step(t, x)


def learner():
    return Connection(Ensemble(5, 1), Ensemble(5, 1), learning_rule_type=nengo.PES())


def transposed():
    transform = nengo.ConvolutionTranspose(1, (2, 1), kernel_size=(2,), strides=(1,))
    Connection(wave(), Node(size_in=transform.size_out), transform=transform)


REFUSED = {
    "Triangle": lambda: Probe(wave(), synapse=nengo.synapses.Triangle(0.01)),
    "Doubling": lambda: Probe(wave(), synapse=Doubling(0.01)),
    "zero-order hold": lambda: Probe(wave(), synapse=nengo.Lowpass(0.01, method="euler")),
    "PoissonSpiking": lambda: Ensemble(5, 1, neuron_type=nengo.PoissonSpiking(nengo.LIFRate())),
    "'delta'": lambda: Probe(learner().learning_rule, "delta"),
    "ConvolutionTranspose": transposed,
}


def simulator_of(build):
    with nengo.Network(seed=4) as network:
        build()
    return nengo.Simulator(network, progress_bar=False)


def main(folder):
    warnings.simplefilter("ignore")
    np.random.seed(0)
    folder = pathlib.Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for build in (inputs, neurons, transforms, learning, holes):
        with simulator_of(build) as sim:
            text = json.dumps(export_with_results(sim, STEPS), separators=(",", ":"), allow_nan=False)
        (folder / f"{build.__name__}.json").write_text(text, encoding="utf-8")
    for words, build in REFUSED.items():
        with simulator_of(build) as sim:
            try:
                export(sim, STEPS)
            except ValueError as error:
                assert str(error).startswith("Cannot export <") and words in str(error), error
            else:
                raise AssertionError(f"{words} was exported")


main(*sys.argv[1:])
