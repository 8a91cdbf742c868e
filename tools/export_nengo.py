"""Writes a built Nengo network in breakeven's format `spiking-model-2`.

    with nengo.Simulator(network) as sim:
        json.dump(export(sim, steps=1000), file)

What the format cannot hold raises ValueError, naming the object. Python code that runs on a signal
becomes a named hole, which breakeven asks to have filled before it simulates.
"""

import base64
import dis
import functools
import numbers
import random
import types
import warnings

import nengo
import numpy as np
from nengo.builder.processes import SimProcess
from nengo.connection import LearningRule
from nengo.ensemble import Neurons

LEAKY = ["tau_rc", "tau_ref", "amplitude"]
# The format's name for each, and its parameters. A subclass may step otherwise, so it is not here.
NEURON_TYPES = {
    nengo.LIF: ("lif", [*LEAKY, "min_voltage"]),
    nengo.LIFRate: ("lif-rate", LEAKY),
    nengo.AdaptiveLIF: ("adaptive-lif", [*LEAKY, "min_voltage", "tau_n", "inc_n"]),
    nengo.AdaptiveLIFRate: ("adaptive-lif-rate", [*LEAKY, "tau_n", "inc_n"]),
    nengo.RectifiedLinear: ("rectified-linear", ["amplitude"]),
    nengo.SpikingRectifiedLinear: ("spiking-rectified-linear", ["amplitude"]),
    nengo.RegularSpiking: ("regular-spiking", ["amplitude"]),
    nengo.Sigmoid: ("sigmoid", ["tau_ref"]),
    nengo.Tanh: ("tanh", ["tau_ref"]),
    nengo.Izhikevich: (
        "izhikevich",
        ["tau_recovery", "coupling", "reset_voltage", "reset_recovery"],
    ),
}
RULES = {nengo.PES: "pes", nengo.RLS: "rls", nengo.BCM: "bcm", nengo.Oja: "oja", nengo.Voja: "voja"}
HIGHEST_FILTER_ORDER = 16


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
    if sim.n_steps > 0 and any(rules_of(conn) for conn in sim.model.toplevel.all_connections):
        warnings.warn("The network is exported as it was built, without what it has learned since.")
    return Exporter(sim, steps).model


def export_with_results(sim, steps):
    """Also runs the simulator from its start, and stores each probe's record as its `expected`."""
    if sim.n_steps > 0:
        sim.reset()
    model = export(sim, steps)
    sim.run_steps(steps)
    for fields, probe in zip(model["probes"], sim.model.toplevel.all_probes):
        fields["expected"] = floats(sim.data[probe])
    return {**model, "source": f"Nengo {nengo.__version__}"}


def rules_of(conn):
    rules = conn.learning_rule
    if isinstance(rules, dict):
        return list(rules.values())
    return [rules] if isinstance(rules, LearningRule) else list(rules or [])


def is_linear(synapse):
    return type(synapse).make_step is nengo.LinearFilter.make_step


def filter_fields(obj, synapse):
    if synapse is None:
        return {"tau": None}
    require(isinstance(synapse, nengo.Process) and is_linear(synapse), obj, f"{synapse} is not a linear filter")
    is_held = synapse.method == "zoh" or not synapse.analog
    require(is_held, obj, "its synapse is not discretised by zero-order hold")
    if type(synapse) is nengo.Lowpass and synapse.analog:
        return {"tau": float(synapse.tau)}
    num, den = (np.asarray(side, dtype=float).tolist() for side in (synapse.num, synapse.den))
    require(len(den) <= HIGHEST_FILTER_ORDER + 1, obj, "its synapse is of too high an order")
    return {"filter": {"num": num, "den": den, "analog": bool(synapse.analog)}}


def sparse_fields(rows, cols, values):
    values = np.broadcast_to(values, len(rows))
    return {"sparse": {"rows": floats(rows), "cols": floats(cols), "values": floats(values)}}


def scaling_fields(gains):
    """For one factor, or one for each dimension."""
    if np.ptp(gains) == 0:
        return {"gain": float(np.max(gains))}
    diagonal = np.arange(np.size(gains))
    return sparse_fields(diagonal, diagonal, gains)


def convolution_fields(conn, kernel):
    conv = conn.transform
    require(conv.dimensions <= 2, conn, "its convolution has more than two dimensions")
    # A line is an image that is one high.
    image, result, window, strides = (
        [1, *map(int, extents)][-2:]
        for extents in (
            conv.input_shape.spatial_shape,
            conv.output_shape.spatial_shape,
            conv.kernel_size,
            conv.strides,
        )
    )
    kernel = np.reshape(kernel, (*window, -1, conv.n_filters))
    spare = [
        max((count - 1) * stride + size - extent, 0)
        for count, stride, size, extent in zip(result, strides, window, image)
    ]
    return {
        "input_shape": [int(conv.input_shape.n_channels), *image],
        "filters": int(conv.n_filters),
        "kernel_size": window,
        "strides": strides,
        "padding": [int(n // 2) for n in spare] + [int(n - n // 2) for n in spare],
        "groups": int(getattr(conv, "groups", 1)),
        "channels_last": conv.channels_last,
        "weights": floats(np.transpose(kernel, (3, 2, 0, 1))),
    }


def transform_fields(conn, weights):
    kind = type(conn.transform)
    if kind is nengo.Convolution:
        return {"convolution": convolution_fields(conn, weights)}
    if kind is nengo.Sparse:
        if hasattr(weights, "allocate"):
            weights = weights.allocate()
        if isinstance(weights, np.ndarray):  # without SciPy
            return sparse_fields(*np.nonzero(weights), weights[np.nonzero(weights)])
        entries = weights.tocoo()
        return sparse_fields(entries.row, entries.col, entries.data)
    is_plain = kind in (nengo.Dense, nengo.transforms.NoTransform)
    require(is_plain, conn, f"{kind.__name__} is not supported")
    if np.ndim(weights) == 2:
        return {"weights": floats(weights)}
    return scaling_fields(1 if weights is None else weights)


def reach_of(function):
    """The objects and variables that a function can be seen to read, and those it may change."""
    read, changed, seen, pending = set(), set(), {}, [function]
    fixed = (type(None), numbers.Number, str, type, types.ModuleType, np.ufunc, nengo.Network)
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, (*fixed, nengo.base.NengoObject)):
            continue
        seen[id(item)] = item
        if isinstance(item, (types.MethodType, types.BuiltinMethodType)):
            pending += [item.__self__, getattr(item, "__func__", None)]
        elif isinstance(item, functools.partial):
            pending += [item.func, *item.args, *item.keywords.values()]
        elif isinstance(item, tuple):
            pending += item
        elif isinstance(item, types.FunctionType):
            pending += item.__defaults__ or ()
            cells = dict(zip(item.__code__.co_freevars, item.__closure__ or ()))
            for instruction in dis.get_instructions(item):
                operation, name = instruction.opname, instruction.argval
                if operation.endswith("_GLOBAL"):
                    variable, value = (id(item.__globals__), name), item.__globals__.get(name)
                elif operation.endswith("_DEREF") and name in cells:
                    variable, value = id(cells[name]), cells[name].cell_contents
                else:
                    continue
                (changed if operation.startswith("STORE") else read).add(variable)
                pending.append(value)
        else:
            read.add(id(item))
            changed.add(id(item))
            pending += getattr(item, "__dict__", {}).values()
            pending.append(getattr(item, "__call__", None) if hasattr(item, "__dict__") else None)
    return read, changed


class Sampler:
    """Calls the functions of time as a run would: in its order, and with its random numbers."""

    def __init__(self, sim, steps):
        self.sim, self.steps = sim, steps
        self.sources = {}  # by the signal that each one writes
        self.followers = []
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
        self.sources[signal] = obj, lambda step: function((step + 1) * self.sim.dt), rows
        return rows

    def follow(self, conn, inputs):
        """The same for a connection's function, of rows that are known beforehand."""
        rows = np.zeros((self.steps, conn.size_mid))
        inputs = np.broadcast_to(inputs, (self.steps, conn.pre_obj.size_out))
        sliced = np.arange(conn.pre_obj.size_out)[conn.pre_slice]
        self.followers.append((conn, lambda step: conn.function(inputs[step][sliced]), rows))
        return rows

    def run(self):
        written = (signal for op in self.sim.step_order for signal in op.sets + op.incs)
        places = {signal: place for place, signal in enumerate(written)}
        calls = [self.sources[signal] for signal in sorted(self.sources, key=places.__getitem__)]
        calls += self.followers
        # A run that follows is to draw the same numbers.
        states = np.random.get_state(), random.getstate()
        for step in range(self.steps if calls else 0):
            for _, function, rows in calls:
                rows[step] = function(step)
        np.random.set_state(states[0])
        random.setstate(states[1])
        for obj, _, rows in calls:
            require(np.all(np.isfinite(rows)), obj, "it gives values that are not finite")


class Exporter:
    def __init__(self, sim, steps):
        self.sim, self.signals, self.sampler = sim, sim.model.sig, Sampler(sim, steps)
        self.model = {"format": "spiking-model-2", "dt": sim.dt}
        if steps:
            self.model["steps"] = int(steps)
        self.model.update(populations=[], nodes=[], connections=[], probes=[])
        self.inputs, self.outputs = {}, {}  # the id that stands for each object
        self.probeable = {}  # by object and attribute: an id, and the name of its signal
        self.learners = {}  # by connection or ensemble: the fields of the matrix that may learn
        self.known_rows = {}  # of the nodes whose output is settled before the run
        self.own_types = {}
        self.names = {name for name, _ in NEURON_TYPES.values()}  # of types and holes

        network = sim.model.toplevel
        connections, probes = network.all_connections, network.all_probes
        self.probed = {(probe.obj, probe.attr) for probe in probes}
        self.decoders = {obj.post_obj: obj for obj in sim.data if isinstance(obj, nengo.Connection)}
        rules = [rule for conn in connections for rule in rules_of(conn)]
        self.adapting = [rule.connection.post_obj for rule in rules if rule.modifies == "encoders"]
        driven = {self.target_of(conn) for conn in connections}
        code = [node.output for node in network.all_nodes if node.size_in > 0]
        self.changed_by_holes = set().union(*(reach_of(function)[1] for function in code))

        for i, ensemble in enumerate(network.all_ensembles):
            self.add_ensemble(ensemble, f"p{i}", ensemble.neurons in driven)
        for node in network.all_nodes:
            if node.output is not None or node.size_out > 0:
                name = self.add_node(node.size_out, **self.node_fields(node), **self.label_of(node))
                self.inputs[node] = self.outputs[node] = name
        for rule in rules:
            require(type(rule.learning_rule_type) in RULES, rule, "it is not supported")
            if rule.size_in > 0:
                self.inputs[rule] = self.add_node(rule.size_in)
        for conn in connections:
            self.add_connection(conn, filter_fields(conn, conn.synapse))
        for rule in rules:
            self.add_rule(rule)
        labels = set()
        for i, probe in enumerate(probes):
            self.add_probe(probe, unique(probe.label or f"probe{i}", labels))
        for op in sim.model.operators:
            require(type(op).__module__.startswith("nengo."), op, "it is not an operator of Nengo's")

        self.sampler.run()
        for node in self.model["nodes"]:
            if "values" in node:
                node.update(values=floats(node["values"]), ends=True)

    @staticmethod
    def label_of(obj):
        return {"label": obj.label} if obj.label else {}

    @staticmethod
    def target_of(conn):
        """A solver that gives full weights has folded the encoders into them."""
        pre, post = conn.pre_obj, conn.post_obj
        is_solved = isinstance(pre, nengo.Ensemble) and not isinstance(pre.neuron_type, nengo.Direct)
        is_full = is_solved and isinstance(post, nengo.Ensemble) and conn.solver.weights
        return post.neurons if is_full else post

    def add_node(self, dimensions, **fields):
        nodes = self.model["nodes"]
        nodes.append({"id": f"n{len(nodes)}", "dimensions": int(dimensions), **fields})
        return nodes[-1]["id"]

    def link(self, source, target, cols, rows, **fields):
        """`cols` and `rows` are the positions that it reads and adds to. Gives its fields."""
        if np.any(np.diff(cols) != 1):
            gathered, places = self.add_node(len(cols)), range(len(cols))
            picks = {**sparse_fields(places, cols, 1), "signal": fields.pop("signal", None)}
            self.link(source, gathered, range(max(cols) + 1), places, **picks)
            source, cols = gathered, places
        if np.any(np.diff(rows) != 1):
            scattered, places = self.add_node(len(rows)), range(len(rows))
            self.link(scattered, target, places, range(max(rows) + 1), **sparse_fields(rows, places, 1))
            target, rows = scattered, places
        ends = {"from": source, "from_start": int(cols[0]), "cols": len(cols)}
        ends.update(to=target, to_start=int(rows[0]), rows=len(rows), tau=None)
        ends.update((key, value) for key, value in fields.items() if value is not None)
        self.model["connections"].append(ends)
        return ends

    def carry(self, source, cols, signal=None, **fields):
        """Gives a new node with these fields, whose input is some of a source's values."""
        node = self.add_node(fields.pop("dimensions", len(cols)), **fields)
        self.link(source, node, cols, range(len(cols)), gain=1, signal=signal)
        return node

    def add_ensemble(self, ensemble, name, has_driven_neurons):
        neurons, size, dimensions = ensemble.neurons, ensemble.n_neurons, ensemble.dimensions
        kind, built = ensemble.neuron_type, self.sim.data[ensemble]
        if isinstance(kind, nengo.Direct):
            require(ensemble.noise is None, ensemble, "it has noise, but no neurons")
            self.inputs[ensemble] = self.outputs[ensemble] = self.add_node(dimensions)
            self.probeable[ensemble, "input"] = self.inputs[ensemble], None
            return
        self.outputs[ensemble] = self.outputs[neurons] = name
        unencoded = {"dimensions": size, "encoders": None}
        if type(kind) is nengo.RegularSpiking:
            self.add_population(ensemble, kind, name, bias=floats(np.zeros(size)), **unencoded)
            self.link(f"{name} rates", name, range(size), range(size), gain=1)
            kind, name = kind.base_type, f"{name} rates"
            self.probeable[neurons, "rate_out"] = name, None
        self.inputs[ensemble] = self.inputs[neurons] = name
        self.probeable[neurons, "input"] = name, "current"

        # Whatever else reaches the neurons joins the encoders' product as their input.
        is_split = has_driven_neurons or ensemble.noise is not None or ensemble in self.adapting
        encoded = {"dimensions": dimensions, "encoders": floats(built.scaled_encoders)}
        shape = unencoded if is_split else encoded
        self.add_population(ensemble, kind, name, bias=floats(built.bias), **shape)
        if is_split or (ensemble, "input") in self.probed:
            node = self.inputs[ensemble] = self.add_node(dimensions)
            self.probeable[ensemble, "input"] = node, None
            transform = {"weights": encoded["encoders"]} if is_split else {"gain": 1}
            spans = range(dimensions), range(shape["dimensions"])
            self.learners[ensemble] = self.link(node, name, *spans, **transform)
        if ensemble.noise is not None:
            fields = self.source_fields(ensemble, self.signals[neurons]["in"], ensemble.noise)
            self.link(self.add_node(size, **fields), name, range(size), range(size), gain=1)

    def add_population(self, ensemble, kind, name, **fields):
        size, signals = ensemble.n_neurons, self.signals[ensemble.neurons]
        first = kind.make_state(size, rng=np.random.RandomState(0))
        is_carried = all(key in signals and signals[key].shape == (size,) for key in first)
        require(is_carried, ensemble, f"{kind} draws random numbers, or has a state of another shape")
        state = {key: floats(signals[key].initial_value) for key in first}
        self.probeable.update({(ensemble.neurons, key): (name, key) for key in state})
        if type(kind) in NEURON_TYPES:
            type_name, keys = NEURON_TYPES[type(kind)]
            traits = {**{key: float(getattr(kind, key)) for key in keys}, **state}
            if traits.get("min_voltage", 0) < float(np.finfo("f4").min):
                traits["min_voltage"] = None
        else:
            is_stacked = isinstance(kind, nengo.neurons.RatesToSpikesNeuronType)
            require(not is_stacked, ensemble, f"{kind} is not supported")
            members = {key: getattr(kind, key, None) for key in dir(kind) if key[0] != "_"}
            parameters = {
                key: float(value)
                for key, value in members.items()
                if isinstance(value, numbers.Real) and np.isfinite(value)
                if key not in ("negative", "spiking", *state)
            }
            layout = type(kind), *parameters, *state
            if layout not in self.own_types:
                self.own_types[layout] = unique(type(kind).__name__, self.names)
            type_name, traits = self.own_types[layout], {"parameters": parameters, "state": state}
        population = {"id": name, "type": type_name, "size": int(size), **fields, **traits}
        population["dimensions"] = int(population["dimensions"])
        self.model["populations"].append({**population, **self.label_of(ensemble)})

    def hole_fields(self, obj, function, size_in):
        name = obj.label or getattr(function, "__name__", type(function).__name__).strip("<>")
        return {"function": unique(name, self.names), "input_dimensions": int(size_in)}

    def node_fields(self, node):
        output = node.output
        if output is None:
            return {}
        if isinstance(output, np.ndarray):
            self.known_rows[node] = output
            return {"value": floats(output)}
        if isinstance(output, nengo.LinearFilter) and is_linear(output) and node.size_in > 0:
            return filter_fields(node, output)
        # What a hole can change, such as a simulated world, cannot be sampled beforehand.
        is_coupled = self.changed_by_holes and self.changed_by_holes & reach_of(output)[0]
        if node.size_in > 0 or node.size_out == 0 or is_coupled:
            return self.hole_fields(node, output, node.size_in)
        fields = self.source_fields(node, self.signals[node]["out"], output)
        if "values" in fields:
            self.known_rows[node] = fields["values"]
        return fields

    def source_fields(self, obj, signal, output):
        if type(output) is nengo.processes.WhiteNoise and type(output.dist) is nengo.dists.Gaussian:
            scale = self.sim.dt**-0.5 if output.scale else 1
            seed = self.sampler.generators[signal].randint(2**31 - 1)
            mean, std = float(output.dist.mean * scale), float(output.dist.std * scale)
            return {"noise": {"seed": int(seed), "mean": mean, "std": std}}
        return {"values": self.sampler.add(obj, signal, output)}

    def source_of(self, conn):
        """The id and the positions that a connection's transform takes."""
        pre = conn.pre_obj
        require(pre in self.outputs, conn, f"{pre} has no output")
        source = self.outputs[pre]
        if isinstance(pre, nengo.Ensemble) and not isinstance(pre.neuron_type, nengo.Direct):
            return source, range(pre.n_neurons)
        cols = np.arange(pre.size_out)[conn.pre_slice]
        if conn.function is None:
            return source, cols
        is_coupled = self.changed_by_holes & reach_of(conn.function)[0]
        if pre in self.known_rows and self.sampler.steps and not is_coupled:
            values = self.sampler.follow(conn, self.known_rows[pre])
            node = self.add_node(conn.size_mid, values=values, follows=source)
        else:
            hole = self.hole_fields(conn, conn.function, len(cols))
            node = self.carry(source, cols, dimensions=conn.size_mid, **hole)
        return node, range(conn.size_mid)

    def add_connection(self, conn, synapse):
        post = self.target_of(conn)
        require(post in self.inputs, conn, f"{post} takes no input")
        source, cols = self.source_of(conn)
        target, rows = self.inputs[post], np.arange(post.size_in)
        if post is conn.post_obj:
            rows = rows[conn.post_slice]
        places = range(len(rows))
        if isinstance(conn.post_obj, Neurons):
            gains, scaled = self.sim.data[post.ensemble].gain[rows], self.add_node(len(rows))
            self.link(scaled, target, places, rows, **scaling_fields(gains))
            target, rows = scaled, places
        if (conn, "output") in self.probed:
            tap = self.add_node(len(rows))
            self.link(tap, target, places, rows, gain=1, **synapse)
            self.probeable[conn, "output"] = tap, None
            target, rows, synapse = tap, places, {}
        self.probeable[conn, "input"] = self.outputs[conn.pre_obj], None
        transform = transform_fields(conn, self.sim.data[conn].weights)
        self.learners[conn] = self.link(source, target, cols, rows, **transform, **synapse)

    def add_rule(self, rule):
        conn, kind = rule.connection, rule.learning_rule_type
        pre, post, name = conn.pre_obj, conn.post_obj, RULES[type(kind)]
        matrix = self.learners.get(post if name == "voja" else conn)
        require(matrix, rule, "there are no neurons for it to change")
        fields = {"rule": name, "rate": float(kind.learning_rate)}

        def trace(obj, synapse, *attributes, cols=None):
            ensemble = obj.ensemble if isinstance(obj, Neurons) else obj
            require(getattr(ensemble, "neurons", None) in self.outputs, rule, f"{obj} has no neurons")
            cols = range(ensemble.n_neurons) if cols is None else cols
            node = self.carry(self.outputs[ensemble], cols, **filter_fields(rule, synapse))
            self.probeable.update({(rule, attribute): (node, None) for attribute in attributes})
            return node

        if name != "voja":
            is_sliced = name == "pes" and isinstance(pre, Neurons)
            cols = np.arange(pre.size_out)[conn.pre_slice] if is_sliced else None
            fields["pre"] = trace(pre, kind.pre_synapse, "activities", "pre_filtered", cols=cols)
        if name in ("pes", "rls"):
            fields["error"] = self.inputs[rule]
            self.probeable[rule, "error"] = self.inputs[rule], None
        else:
            fields["post"] = trace(post, kind.post_synapse, "post_filtered")
        if name == "pes" and isinstance(self.target_of(conn), Neurons):
            fields["error"] = self.encode_error(rule)
        if name == "bcm":
            fields["theta"] = trace(post, kind.theta_synapse, "theta")
        if name == "oja":
            fields["beta"] = float(kind.beta)
        if name == "voja":
            scale = floats(self.sim.data[post].gain / post.radius)
            fields.update(scale=scale, modulation=self.inputs[rule])
        earlier = matrix.setdefault("learning", [])
        is_repeated = name in ("oja", "voja") and any(other["rule"] == name for other in earlier)
        require(not is_repeated, rule, "another rule of its type changes the same matrix")
        earlier.append(fields)
        matrix.setdefault("id", unique("weights", self.names))

    def encode_error(self, rule):
        """Where weights lead to neurons, each neuron's error is its encoder's share."""
        conn = rule.connection
        ensemble = self.target_of(conn).ensemble
        require(ensemble not in self.adapting, rule, "its error passes through encoders that learn")
        encoders = self.sim.data[ensemble].scaled_encoders
        to_neurons = isinstance(conn.post_obj, Neurons)
        encoders = encoders[conn.post_slice] if to_neurons else encoders[:, conn.post_slice]
        node = self.add_node(len(encoders))
        spans = range(rule.size_in), range(len(encoders))
        self.link(self.inputs[rule], node, *spans, weights=floats(encoders))
        return node

    def probe_source(self, probe, signal):
        """The fields that say what a probe records."""
        obj, attribute = probe.obj, probe.attr
        if attribute == "decoded_output":
            self.inputs[probe] = self.add_node(signal.size)
            self.add_connection(self.decoders[probe], {})
            return {"from": self.inputs[probe]}
        if attribute in ("weights", "scaled_encoders"):
            require(probe.slice is None, probe, "it takes a slice of a matrix")
            owner = obj.connection.post_obj if isinstance(obj, LearningRule) else obj
            if "learning" in self.learners.get(owner, {}):
                return {"from": self.learners[owner]["id"], "signal": "weights"}
            matrix = getattr(self.sim.data[owner], attribute)
            require(isinstance(matrix, np.ndarray), probe, "its weights are not an array")
            return {"from": self.add_node(signal.size, value=floats(matrix))}
        if attribute == "output" and obj in self.outputs:
            source, name = self.outputs[obj], None
        else:
            require((obj, attribute) in self.probeable, probe, f"'{attribute}' cannot be probed")
            source, name = self.probeable[obj, attribute]
        cols = range(signal.size)
        if probe.slice is not None:
            whole = obj.size_out if isinstance(obj, (Neurons, nengo.Node, nengo.Ensemble)) else 0
            require(whole, probe, "it takes a slice of a learning rule")
            cols = np.arange(whole)[probe.slice]
        if not isinstance(obj, nengo.Connection) or attribute != "output":
            return {"from": self.carry(source, cols, name)}
        # Nengo records a synapse after its update, but the probe's own synapse reads it before.
        synapse = filter_fields(obj, obj.synapse)
        if probe.synapse is None:
            return {"from": self.carry(source, cols, **synapse)}
        node = self.add_node(signal.size)
        self.link(source, node, cols, cols, gain=1, **synapse)
        return {"from": node}

    def add_probe(self, probe, label):
        signal = self.signals[probe]["in"]
        fields = {"label": label, **self.probe_source(probe, signal), "dimensions": int(signal.size)}
        if signal.ndim > 1:
            fields["shape"] = [int(extent) for extent in signal.shape]
        if probe.sample_every is not None:
            fields["sample_every"] = float(probe.sample_every)
        self.model["probes"].append({**fields, **filter_fields(probe, probe.synapse)})
