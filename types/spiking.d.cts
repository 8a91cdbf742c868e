import type { GPU, IGPUSettings, LastRun } from './index.cjs';

export interface SimulatorSettings extends IGPUSettings {
  /** How encoders and weight matrices are stored. */
  weights?: 'float32' | 'float16';
  /** By node id: gives that node's output at a time in seconds. */
  inputs?: Record<string, (time: number) => number | ArrayLike<number>>;
}

export interface RunSettings {
  /** Called between batches of steps, when probes and spike counts can be read. */
  onProgress?(progress: { done: number; total: number }): unknown;
  signal?: { throwIfAborted(): void };
}

export class Simulator {
  /** @param model parsed JSON in the format `spiking-model-1` */
  constructor(model: unknown, settings?: SimulatorSettings);
  readonly dt: number;
  /** How many steps it has made. */
  readonly steps: number;
  readonly launchesPerStep: number;
  readonly lastRun: LastRun | null;
  readonly gpu: GPU;
  run(steps: number, settings?: RunSettings): Promise<void>;
  /** A row of the probe's dimensions for each step so far. */
  probe(label: string): Float32Array;
  spikeCounts(id: string): Uint32Array;
  destroy(): Promise<void>;
}
