import type { GPU, IGPUSettings, LastRun } from './index.cjs';

/**
 * One step of one neuron, in the kernel language. `neuron` has the population's parameters, and this
 * neuron's state, which the step may change. It gives the output.
 */
export type NeuronStep = (current: number, neuron: Record<string, number>, dt: number) => number;

export interface SimulatorSettings extends IGPUSettings {
  /** How encoders and weight matrices are stored. */
  weights?: 'float32' | 'float16';
  /** By node id: gives that node's output at a time in seconds. */
  inputs?: Record<string, (time: number) => number | ArrayLike<number>>;
  /** By the name in a node's `function`: gives that node's output, at each step. */
  nodeFunctions?: Record<
    string,
    (time: number, input: number[]) => number | ArrayLike<number> | void
  >;
  /** By the `type` of populations that have `parameters` or a `state` of their own. */
  neuronTypes?: Record<string, NeuronStep>;
}

export interface RunSettings {
  /** Called between batches of steps, when probes and spike counts can be read. */
  onProgress?(progress: { done: number; total: number }): unknown;
  signal?: { throwIfAborted(): void };
}

export class Simulator {
  /** @param model parsed JSON in the format `spiking-model-2` or `spiking-model-1` */
  constructor(model: unknown, settings?: SimulatorSettings);
  readonly dt: number;
  /** How many steps it has made. */
  readonly steps: number;
  readonly launchesPerStep: number;
  readonly lastRun: LastRun | null;
  readonly gpu: GPU;
  /** The label of each probe, and the shape of one of its samples. */
  readonly probes: { label: string; shape: number[] }[];
  /** For each node whose function is not compiled into the step, by id: why. */
  readonly hostedNodes: ReadonlyMap<string, string>;
  run(steps: number, settings?: RunSettings): Promise<void>;
  /** A row of the probe's dimensions for each sample so far. */
  probe(label: string): Float32Array;
  /** The time of each of the probe's samples, in seconds. */
  times(label: string): Float64Array;
  /** Goes back to before the first step: what it has learned and recorded is forgotten. */
  reset(): void;
  spikeCounts(id: string): Uint32Array;
  destroy(): Promise<void>;
}
