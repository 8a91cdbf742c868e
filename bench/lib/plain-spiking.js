// LIF networks in plain loops, object by object: what the simulator is timed against.
import { floatsOf } from '../../examples/lib/model.js';

function fire(unit, dt) {
  const { size, dimensions, encoders, bias, voltage, rest, input, output } = unit;
  const fullRise = -Math.expm1(-dt / unit.tau_rc);
  for (let i = 0; i < size; i++) {
    let current = bias[i];
    for (let d = 0; d < dimensions; d++) current += encoders[i * dimensions + d] * input[d];
    const active = dt - (rest[i] -= dt);
    let rise = active >= dt ? fullRise : 0;
    if (active > 0 && active < dt) rise = -Math.expm1(-active / unit.tau_rc);
    const v = voltage[i] + (current - voltage[i]) * rise;
    if (v > 1) rest[i] = unit.tau_ref + dt + unit.tau_rc * Math.log1p((1 - v) / (current - 1));
    voltage[i] = v > 1 ? 0 : Math.max(v, unit.min_voltage);
    output[i] = v > 1 ? 1 / dt : 0;
  }
}

function carry({ source, target, from_start, to_start, rows, cols, matrix, gain, state, decay }) {
  for (let row = 0; row < rows; row++) {
    let value = matrix ? 0 : gain * source.output[from_start + row];
    for (let k = 0; matrix && k < cols; k++)
      value += matrix[row * cols + k] * source.output[from_start + k];
    if (state) state[row] = decay * state[row] + (1 - decay) * value;
    else target.input[to_start + row] += value;
  }
}

/** Puts each unfiltered connection into a unit before those out of it. */
function inOrder(links) {
  const ordered = new Set();
  const add = (link) => {
    if (ordered.has(link)) return;
    links.filter(({ target, state }) => target === link.source && !state).forEach(add);
    ordered.add(link);
  };
  links.forEach(add);
  return [...ordered];
}

/** Gives a function that makes some steps. It has constant inputs, lowpass filters and no probes. */
export function plainSimulator({ dt, populations, nodes, connections }) {
  const units = new Map();
  for (const population of populations) {
    const [encoders, bias, voltage] = ['encoders', 'bias', 'voltage'].map((key) =>
      floatsOf(population[key]),
    );
    const [rest, output, input] = [population.size, population.size, population.dimensions].map(
      (n) => new Float32Array(n),
    );
    units.set(population.id, {
      ...population,
      encoders,
      bias,
      voltage,
      rest,
      input,
      output,
      firedAt: -1,
    });
  }
  for (const { id, dimensions, value } of nodes) {
    const output = value ? floatsOf(value) : new Float32Array(dimensions);
    units.set(id, { input: value ? new Float32Array(0) : output, output });
  }
  const links = inOrder(
    connections.map(({ from, to, from_start, to_start, rows, cols, weights, gain = 1, tau }) => ({
      ...{ source: units.get(from), target: units.get(to), from_start, to_start, rows, cols, gain },
      matrix: weights ? floatsOf(weights) : null,
      state: tau === null ? null : new Float32Array(rows),
      decay: Math.exp(-dt / tau),
    })),
  );
  let step = 0;
  return (steps) => {
    for (const end = step + steps; step < end; step++) {
      for (const { input } of units.values()) input.fill(0);
      for (const { state, target, to_start } of links)
        state?.forEach((value, i) => (target.input[to_start + i] += value));
      for (const link of links) {
        if (link.source.firedAt < step) {
          fire(link.source, dt);
          link.source.firedAt = step;
        }
        carry(link);
      }
    }
  };
}
