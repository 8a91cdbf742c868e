// A neuron type is one step of one neuron, in the kernel language. It is given the current, and an
// object with the neuron's parameters and state, which it may change. It gives the output.

/** @typedef {Record<string, number>} Neuron */
/** @typedef {(current: number, neuron: Neuron, dt: number) => number} Step */

/**
 * @typedef {object} NeuronType
 * @property {Step} step
 * @property {Step[]} [calls] the other steps that it uses
 * @property {Record<string, import('./fields.js').Limits>} parameters
 * @property {string[]} state
 * @property {boolean} [spikes] whether it counts them, in `neuron.spikes`
 */

/**
 * With `usesSeries`, polynomials stand in for the exponential and the logarithm.
 * @type {Step}
 */
function lif(current, neuron, dt) {
  const { usesSeries, min_voltage: floor } = neuron;
  const rest = neuron.refractory_time - dt;
  const t = Math.min(Math.max(dt - rest, 0), dt) * neuron.leak;
  const rise = usesSeries
    ? t - t * t * (1 / 2 - t * (1 / 6 - t * (1 / 24 - t * (1 / 120))))
    : -Math.expm1(-t);
  const v = neuron.voltage + (current - neuron.voltage) * rise;
  const fires = v > 1;
  const o = Math.min((v - 1) / (current - 1), 1);
  const late = usesSeries
    ? o + o * o * (1 / 2 + o * (1 / 3 + o * (1 / 4 + o * (1 / 5 + o * (1 / 6)))))
    : -Math.log1p(-o);
  neuron.voltage = fires ? 0 : v < floor ? floor : v;
  // A neuron that starts above its threshold may fire with no crossing to time.
  neuron.refractory_time = fires
    ? neuron.tau_ref + dt - (usesSeries || late >= 0 ? neuron.tau_rc * late : 0)
    : rest;
  neuron.spikes += fires ? 1 : 0;
  return fires ? neuron.spike : 0;
}

/** @type {Step} */
function lifRate(current, neuron) {
  const excess = current - 1;
  return excess > 0
    ? neuron.amplitude / (neuron.tau_ref + neuron.tau_rc * Math.log1p(1 / excess))
    : 0;
}

/** @type {Step} */
function adapt(output, neuron, dt) {
  neuron.adaptation += (dt / neuron.tau_n) * (neuron.inc_n * output - neuron.adaptation);
  return output;
}

/** @type {Step} */
function adaptiveLif(current, neuron, dt) {
  return adapt(lif(current - neuron.adaptation, neuron, dt), neuron, dt);
}

/** @type {Step} */
function adaptiveLifRate(current, neuron, dt) {
  return adapt(lifRate(current - neuron.adaptation, neuron, dt), neuron, dt);
}

/** @type {Step} */
function rectifiedLinear(current, neuron) {
  return neuron.amplitude * Math.max(current, 0);
}

/** @type {Step} */
function regularSpiking(rate, neuron, dt) {
  const charge = neuron.voltage + rate * dt;
  const spikes = Math.floor(charge);
  neuron.voltage = charge - spikes;
  neuron.spikes += Math.abs(spikes);
  return spikes * neuron.spike;
}

/** @type {Step} */
function spikingRectifiedLinear(current, neuron, dt) {
  return regularSpiking(Math.max(current, 0), neuron, dt);
}

/** @type {Step} */
function sigmoid(current, neuron) {
  return neuron.amplitude / neuron.tau_ref / (1 + Math.exp(-current));
}

/** @type {Step} */
function tanh(current, neuron) {
  return (neuron.amplitude / neuron.tau_ref) * Math.tanh(current);
}

/**
 * Euler's method on Izhikevich's equations, which count in millivolts and milliseconds. The current
 * has a floor, below which the method is unstable.
 * @type {Step}
 */
function izhikevich(current, neuron, dt) {
  const { voltage, recovery } = neuron;
  const ms = 1000 * dt;
  // Around its vertex, the parabola 0.04 v² + 5 v + 140 has no large terms that cancel.
  const offset = voltage + 62.5;
  const v = voltage + ms * (0.04 * offset * offset - 16.25 - recovery + Math.max(current, -30));
  const fires = v >= 30;
  neuron.voltage = fires ? neuron.reset_voltage : v;
  neuron.recovery +=
    ms * neuron.tau_recovery * (neuron.coupling * neuron.voltage - recovery) +
    (fires ? neuron.reset_recovery : 0);
  neuron.spikes += fires ? 1 : 0;
  return fires ? neuron.spike : 0;
}

const TIME = { least: 1e-12 };
const LEAKY = { tau_rc: TIME, tau_ref: { least: 0 } };
const FLOORED = { ...LEAKY, min_voltage: { most: 1 } };
const ADAPTING = { tau_n: TIME, inc_n: {} };

/** @type {Record<string, NeuronType>} */
const BY_NAME = {
  lif: { step: lif, parameters: FLOORED, state: ['voltage', 'refractory_time'], spikes: true },
  'lif-rate': { step: lifRate, parameters: LEAKY, state: [] },
  'rectified-linear': { step: rectifiedLinear, parameters: {}, state: [] },
  'adaptive-lif': {
    step: adaptiveLif,
    calls: [lif, adapt],
    parameters: { ...FLOORED, ...ADAPTING },
    state: ['voltage', 'refractory_time', 'adaptation'],
    spikes: true,
  },
  'adaptive-lif-rate': {
    step: adaptiveLifRate,
    calls: [lifRate, adapt],
    parameters: { ...LEAKY, ...ADAPTING },
    state: ['adaptation'],
  },
  'spiking-rectified-linear': {
    step: spikingRectifiedLinear,
    calls: [regularSpiking],
    parameters: {},
    state: ['voltage'],
    spikes: true,
  },
  'regular-spiking': { step: regularSpiking, parameters: {}, state: ['voltage'], spikes: true },
  sigmoid: { step: sigmoid, parameters: { tau_ref: TIME }, state: [] },
  tanh: { step: tanh, parameters: { tau_ref: TIME }, state: [] },
  izhikevich: {
    step: izhikevich,
    parameters: { tau_recovery: {}, coupling: {}, reset_voltage: {}, reset_recovery: {} },
    state: ['voltage', 'recovery'],
    spikes: true,
  },
};

export const NEURON_TYPES = new Map(Object.entries(BY_NAME));
