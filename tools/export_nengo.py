"""Writes a built Nengo network in breakeven's format `spiking-model-1`.

    with nengo.Simulator(network) as sim:
        json.dump(export(sim, steps=1000), file)

What the format cannot hold raises ValueError, naming the object.
"""

import base64
import random

import nengo
import numpy as np
from nengo.builder.processes import SimProcess

NEURON_TYPES = {
    nengo.LIF: "lif",
    nengo.LIFRate: "lif-rate",
    nengo.RectifiedLinear: "rectified-linear",
}


def floats(values):
    return base64.b64encode(np.ascontiguousarray(values, dtype="<f4").tobytes()).decode()


def require(condition, obj, what):
    if not condition:
        raise ValueError(f"Cannot export {obj}: {what}")


def unique(name, taken):
    """Nengo lets objects share a label, and the format does not."""
    result, count = name, 1
    while result in taken:
        count += 1
        result = f"{name} {count}"
    taken.add(result)
    return result


def export(sim, steps=None):
    """Gives the model as a dict. Inputs that vary in time are sampled for `steps` steps."""
    return Exporter(sim, steps).model


def export_with_results(sim, steps):
    """Also runs a fresh simulator, and stores what each probe recorded as its `expected`."""
    model = export(sim, steps)
    sim.run_steps(steps)
    for fields, probe in zip(model["probes"], sim.model.toplevel.all_probes):
        fields["expected"] = floats(sim.data[probe])
    return {**model, "steps": steps, "source": f"Nengo {nengo.__version__}"}


def filter_fields(obj):
    synapse = obj.synapse
    if synapse is None:
        return {"tau": None}
    if type(synapse) is nengo.Lowpass:
        return {"tau": synapse.tau}
    require(isinstance(synapse, nengo.LinearFilter), obj, "its synapse is not a linear filter")
    require(synapse.method == "zoh", obj, "its synapse is not discretised by zero-order hold")
    num, den = (np.asarray(side, dtype=float).tolist() for side in (synapse.num, synapse.den))
    return {"filter": {"num": num, "den": den, "analog": synapse.analog}}


def convolution_fields(conn, kernel):
    conv = conn.transform
    require(conv.dimensions == 2, conn, "its convolution is not two-dimensional")
    image, result = conv.input_shape.spatial_shape, conv.output_shape.spatial_shape
    spare = [
        max((count - 1) * stride + size - extent, 0)
        for count, stride, size, extent in zip(result, conv.strides, conv.kernel_size, image)
    ]
    return {
        "input_shape": [conv.input_shape.n_channels, *image],
        "filters": conv.n_filters,
        "kernel_size": list(conv.kernel_size),
        "strides": list(conv.strides),
        "padding": [int(n // 2) for n in spare] + [int(n - n // 2) for n in spare],
        "groups": getattr(conv, "groups", 1),
        "channels_last": conv.channels_last,
        "weights": floats(np.transpose(kernel, (3, 2, 0, 1))),
    }


class Sampler:
    """Calls the functions of time as a run would: in its order, and with its random numbers."""

    def __init__(self, sim, steps):
        self.sim, self.steps = sim, steps
        self.sources = {}  # by the signal that each one writes
        # Every process draws its seed from the simulator's generator, in turn.
        rng = np.random.RandomState(sim.seed)
        processes = (op for op in sim.step_order if isinstance(op, SimProcess))
        self.generators = {op.output: op.process.get_rng(rng) for op in processes}

    def add(self, obj, signal, function):
        """Gives the rows that `run` will fill."""
        require(self.steps, obj, "it varies in time, so give `steps`")
        if isinstance(function, nengo.Process):
            shapes = (0,), signal.shape, self.sim.dt
            state = {key: np.array(first) for key, first in function.make_state(*shapes).items()}
            function = function.make_step(*shapes, self.generators[signal], state)
        rows = np.zeros((self.steps, signal.size))
        self.sources[signal] = obj, function, rows
        return rows

    def run(self):
        written = (signal for op in self.sim.step_order for signal in op.sets + op.incs)
        sources = [self.sources[signal] for signal in dict.fromkeys(written) if signal in self.sources]
        if len(sources) != len(self.sources):
            raise ValueError("Cannot export the network: the simulator does not run all of its inputs")
        # A run that follows is to draw the same numbers.
        states = np.random.get_state(), random.getstate()
        for step in range(self.steps if sources else 0):
            for _, function, rows in sources:
                rows[step] = function((step + 1) * self.sim.dt)
        np.random.set_state(states[0])
        random.setstate(states[1])
        for obj, _, rows in sources:
            require(np.all(np.isfinite(rows)), obj, "it gives values that are not finite")


class Exporter:
    def __init__(self, sim, steps):
        self.sim, self.sampler = sim, Sampler(sim, steps)
        self.model = {"format": "spiking-model-1", "dt": sim.dt}
        self.model.update(populations=[], nodes=[], connections=[], probes=[])
        self.inputs, self.outputs = {}, {}  # the id that stands for each object
        network = sim.model.toplevel
        driven = {conn.post_obj for conn in network.all_connections}
        for i, ensemble in enumerate(network.all_ensembles):
            self.add_ensemble(ensemble, f"p{i}", ensemble.neurons in driven)
        for node in network.all_nodes:
            fields = self.source_fields(node)
            self.inputs[node] = self.outputs[node] = self.add_node(node.size_out, **fields)
        for conn in network.all_connections:
            self.add_connection(conn, filter_fields(conn))
        labels = set()
        for i, probe in enumerate(network.all_probes):
            self.add_probe(probe, unique(probe.label or f"probe{i}", labels))
        self.sampler.run()
        for node in self.model["nodes"]:
            if "values" in node:
                node["values"] = floats(node["values"])

    def add_node(self, dimensions, **fields):
        nodes = self.model["nodes"]
        nodes.append({"id": f"n{len(nodes)}", "dimensions": int(dimensions), **fields})
        return nodes[-1]["id"]

    def link(self, source, target, cols, rows, **fields):
        """`cols` and `rows` are the positions that it reads and adds to."""
        if any(np.any(np.diff(positions) != 1) for positions in (cols, rows)):
            matrix = fields.pop("weights") if "weights" in fields else fields.pop("gain") * np.eye(len(rows))
            fields["weights"] = np.zeros((np.ptp(rows) + 1, np.ptp(cols) + 1))
            np.add.at(fields["weights"], np.ix_(rows - min(rows), cols - min(cols)), matrix)
        if "weights" in fields:
            fields["weights"] = floats(fields["weights"])
        ends = {"from": source, "from_start": int(min(cols)), "cols": int(np.ptp(cols) + 1)}
        ends.update(to=target, to_start=int(min(rows)), rows=int(np.ptp(rows) + 1))
        self.model["connections"].append({**ends, "tau": None, **fields})

    def add_ensemble(self, ensemble, name, has_driven_neurons):
        neurons, built, size = ensemble.neuron_type, self.sim.data[ensemble], ensemble.n_neurons
        require(type(neurons) in NEURON_TYPES, ensemble, f"{neurons} is not supported")
        require(ensemble.noise is None, ensemble, "connect a noise node to its neurons instead")
        population = {"id": name, "type": NEURON_TYPES[type(neurons)], "size": size}
        population.update(dimensions=ensemble.dimensions, encoders=floats(built.scaled_encoders))
        population.update(bias=floats(built.bias), amplitude=neurons.amplitude)
        for key in ("tau_rc", "tau_ref", "min_voltage"):
            if hasattr(neurons, key):
                population[key] = getattr(neurons, key)
        if type(neurons) is nengo.LIF:
            rests = self.sim.model.sig[ensemble.neurons]["refractory_time"].initial_value
            require(not np.any(rests), ensemble, "its neurons start with a refractory_time")
            population["min_voltage"] = max(neurons.min_voltage, float(np.finfo("f4").min))
            voltage = self.sim.model.sig[ensemble.neurons]["voltage"]
            population["voltage"] = floats(voltage.initial_value)
        self.model["populations"].append(population)
        for obj in (ensemble, ensemble.neurons):
            self.inputs[obj] = self.outputs[obj] = name
        if has_driven_neurons:
            population.update(dimensions=size, encoders=None)
            self.inputs[ensemble] = self.add_node(ensemble.dimensions)
            spans = np.arange(ensemble.dimensions), np.arange(size)
            self.link(self.inputs[ensemble], name, *spans, weights=built.scaled_encoders)

    def source_fields(self, node):
        output, dt = node.output, self.sim.dt
        if output is None:
            return {}
        require(node.size_in == 0, node, "it runs Python code on its input")
        if isinstance(output, np.ndarray):
            return {"value": floats(output)}
        if type(output) is nengo.processes.WhiteNoise and type(output.dist) is nengo.dists.Gaussian:
            scale = dt**-0.5 if output.scale else 1
            seed = self.sim.model.seeds[node] if output.seed is None else output.seed
            mean, std = output.dist.mean * scale, output.dist.std * scale
            return {"noise": {"seed": int(seed), "mean": mean, "std": std}}
        return {"values": self.sampler.add(node, self.sim.model.sig[node]["out"], output)}

    def add_connection(self, conn, fields):
        pre, post, weights = conn.pre_obj, conn.post_obj, self.sim.data[conn].weights
        is_decoded = isinstance(pre, nengo.Ensemble)
        require(not conn.learning_rule_type and post in self.inputs, conn, "it takes part in learning")
        require(is_decoded or conn.function is None, conn, "it runs Python code")
        require(not isinstance(conn.transform, nengo.Sparse), conn, "its transform is sparse")
        require(not (is_decoded and conn.solver.weights), conn, "its solver gives full weights")
        cols = np.arange(pre.n_neurons) if is_decoded else np.arange(pre.size_out)[conn.pre_slice]
        rows = np.arange(post.size_in)[conn.post_slice]
        source, target = self.outputs[pre], self.inputs[post]
        is_convolution = type(conn.transform) is nengo.Convolution
        if isinstance(post, nengo.ensemble.Neurons):
            gains = self.sim.data[post.ensemble].gain[rows]
            if np.ndim(weights) == 2:
                weights = gains[:, None] * weights
            else:
                neurons, target = rows, self.add_node(len(rows))
                rows = np.arange(len(rows))
                self.scale(target, self.inputs[post], rows, neurons, gains)
        if is_convolution:
            is_whole = all(np.all(np.diff(positions) == 1) for positions in (cols, rows))
            require(is_whole and not is_decoded, conn, "it convolves decoded or scattered values")
            self.link(source, target, cols, rows, convolution=convolution_fields(conn, weights), **fields)
        elif np.ndim(weights) == 2:
            self.link(source, target, cols, rows, weights=weights, **fields)
        else:
            is_plain = weights is None or isinstance(conn.transform, nengo.Dense)
            require(is_plain, conn, f"{conn.transform} is not supported")
            self.scale(source, target, cols, rows, 1 if weights is None else weights, **fields)

    def scale(self, source, target, cols, rows, gains, **fields):
        if np.ptp(gains) == 0:
            self.link(source, target, cols, rows, gain=float(np.max(gains)), **fields)
            return
        for col, row, gain in zip(cols, rows, gains):
            self.link(source, target, [col], [row], gain=float(gain), **fields)

    def add_probe(self, probe, label):
        require(probe.attr in ("output", "decoded_output"), probe, "only outputs can be probed")
        require(probe.obj in self.outputs, probe, "only nodes, ensembles and neurons can be probed")
        require(probe.sample_every in (None, self.sim.dt), probe, "it has a sample_every")
        self.inputs[probe] = node = self.add_node(probe.size_in)
        if isinstance(probe.obj, nengo.Ensemble):
            made = (obj for obj in self.sim.data if isinstance(obj, nengo.Connection))
            self.add_connection(next(conn for conn in made if conn.post_obj is probe), {})
        else:
            cols = np.arange(probe.obj.size_out)[slice(None) if probe.slice is None else probe.slice]
            self.link(self.outputs[probe.obj], node, cols, np.arange(len(cols)), gain=1)
        fields = {"label": label, "from": node, "dimensions": probe.size_in}
        self.model["probes"].append({**fields, **filter_fields(probe)})
