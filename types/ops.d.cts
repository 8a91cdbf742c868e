import type {
  AsyncArguments,
  ExplainOptions,
  GPU,
  IKernelSettings,
  KernelVariable,
  LastRun,
  NumberArray,
  OutputType,
  Profile,
  Texture,
} from './index.cjs';

// ---- Plans

/** An array in a plan. Sizes have up to three axes, x first. Views cost nothing. */
export interface Handle {
  readonly size: number[];
  readonly length: number;
  readonly type: OutputType;
  view(offset: number, size: number[]): Handle;
  /** A range of the slowest axis. */
  slice(start: number, end?: number): Handle;
  reshape(size: number[]): Handle;
  flat(): Handle;
  /** The same bits, read as another type. */
  as(type: OutputType): Handle;
}

export type ScalarKind = 'float' | 'positive' | 'small' | 'int32' | 'uint32' | 'boolean';

/** A number that is known only when the plan runs. */
export interface Scalar {
  readonly kind: ScalarKind;
}

export type LaunchArgument = Handle | Scalar | KernelVariable;

export interface LaunchSettings<Target = Handle> extends IKernelSettings {
  name?: string;
  into?: Target;
}

export interface Recorder {
  input(size: number[], type?: OutputType): Handle;
  scalar(kind?: ScalarKind): Scalar;
  constant(data: KernelVariable, size?: number[]): Handle;
  state(initial: KernelVariable, size?: number[]): Handle;
  zeros(size: number[], type?: OutputType): Handle;
  launch(source: Function | string, settings: LaunchSettings, ...args: LaunchArgument[]): Handle;
  launchMap<Key extends string>(
    map: Record<Key, Function>,
    source: Function | string,
    settings: LaunchSettings<Partial<Record<Key | 'result', Handle>>>,
    ...args: LaunchArgument[]
  ): Record<Key | 'result', Handle>;
  copy(to: Handle, from: Handle): Handle;
  concat(parts: Handle[]): Handle;
  repeat(count: number | Scalar, body: (index: Scalar) => void): void;
  label<Result>(label: string, body: () => Result): Result;
}

export type Rows = NumberArray | NumberArray[] | NumberArray[][];

interface ResultStyles {
  flat: NumberArray;
  rows: Rows | number;
  textures: Texture | number;
}

/** What a recording returned, with a result in the place of each handle. */
export type Results<Recorded, Result> = Recorded extends Handle
  ? Result
  : { [Key in keyof Recorded]: Results<Recorded[Key], Result> };

export class Plan<Recorded = unknown, Style extends keyof ResultStyles = 'flat'> {
  constructor(gpu: GPU, record: (recorder: Recorder) => Recorded, settings?: { results?: Style });
  readonly lastRun: LastRun | null;
  readonly summary: { launches: number; temporaryBytes: number; native: boolean };
  readonly fallbackReason: string | null;
  run(...inputs: KernelVariable[]): Results<Recorded, ResultStyles[Style]>;
  runAsync(...inputs: AsyncArguments): Promise<Results<Recorded, ResultStyles[Style]>>;
  profile(...inputs: KernelVariable[]): Profile<Results<Recorded, ResultStyles[Style]>>;
  explain(options?: ExplainOptions): string;
  read(state: Handle): NumberArray;
  snapshot(state: Handle): Texture;
  write(state: Handle, values: ArrayLike<number>): void;
  destroy(): void;
}

// ---- Ops

export type Data = Handle | Exclude<KernelVariable, number | boolean>;

/** A handle in a plan. On a GPU: a Texture if the first array is one, and otherwise arrays. */
export type Result<Where, First, Arrays = Rows> = Where extends Recorder
  ? Handle
  : First extends Texture
    ? Texture
    : Arrays;

type Single<Where> = Where extends Recorder ? Handle : number;

export interface Reduction {
  <Where extends GPU | Recorder>(where: Where, data: Data): Single<Where>;
  <Where extends GPU | Recorder, First extends Data>(
    where: Where,
    data: First,
    options: { axis?: 0 | 1 | 2 | 'x' | 'y' | 'z' },
  ): Result<Where, First> | Single<Where>;
}

/** An op on the arrays `First` and `Others`. */
export interface Op<Others extends unknown[], Arrays = Rows> {
  <Where extends GPU | Recorder, First extends Data>(
    where: Where,
    first: First,
    ...others: Others
  ): Result<Where, First, Arrays>;
}

/** A pair is [down, across], and one number stands for both. */
export interface ImageOptions {
  layout?: 'nchw' | 'nhwc';
  /** Of flat data, outermost axis first. */
  shape?: number[];
  stride?: number | number[];
  dilation?: number | number[];
  padding?: number | number[] | 'same' | 'valid';
}

export interface Conv2dOptions extends ImageOptions {
  groups?: number;
  weightsShape?: number[];
}

export interface Pool2dOptions extends ImageOptions {
  kind?: 'max' | 'average';
  size?: number | number[];
  ceil?: boolean;
  countPadding?: boolean;
}

export const sum: Reduction;
export const min: Reduction;
export const max: Reduction;
export const argmin: Reduction;
export const argmax: Reduction;
/** Totals of integers are 32-bit where they are sure to fit, and otherwise float64. */
export const prefixSum: Op<[options?: { exclusive?: boolean }], NumberArray>;
export const histogram: Op<[options?: { bins?: number; min?: number; max?: number }], Int32Array>;
export const transpose: Op<[]>;
export const matmul: Op<[b: Data, options?: { transposeA?: boolean; transposeB?: boolean }]>;
export const sparseMatvec: Op<[columns: Data, rowStarts: Data, vector: Data], NumberArray>;
export const raggedMatvec: Op<[vectors: Data, options: { shapes: number[][] }], NumberArray>;
export const conv2d: Op<
  | [weights: Data, options?: Conv2dOptions]
  | [weights: Data, bias: Data | null, options?: Conv2dOptions]
>;
export const pool2d: Op<[options?: Pool2dOptions]>;

/** The total of the values that have each id, from 0 to `segments - 1`. */
export const segmentSum: Op<[ids: Data, options: { segments: number }], NumberArray>;

/** The `k` greatest values, greatest first, and where they are. */
export function topK<Where extends GPU | Recorder, First extends Data>(
  where: Where,
  data: First,
  options: { k: number; smallest?: boolean },
): { values: Result<Where, First, NumberArray>; indices: Result<Where, First, Int32Array> };

export function compact<Where extends GPU | Recorder, First extends Data>(
  where: Where,
  data: First,
  keep?: Data,
): { values: Result<Where, First, NumberArray>; count: Single<Where> };

export function sort<Where extends GPU | Recorder, First extends Data>(
  where: Where,
  keys: First,
  options?: { descending?: boolean },
): Result<Where, First, NumberArray>;
export function sort<Where extends GPU | Recorder, First extends Data>(
  where: Where,
  keys: First,
  values: Data,
  options?: { descending?: boolean },
): Record<'keys' | 'values', Result<Where, First, NumberArray>>;

// ---- Gradients

export type Gradient = Float32Array | Float64Array;

/**
 * A function's value, and its gradient with respect to each argument that `wrt` lists (by default all).
 * `fn` takes handles, and returns a handle of one element.
 */
export function valueAndGrad<Where extends GPU | Recorder>(
  where: Where,
  fn: (...args: any[]) => unknown,
  args: LaunchArgument[],
  options?: { wrt?: number[] },
): Where extends Recorder
  ? { value: Handle; grads: Handle[] }
  : { value: number; grads: Gradient[] };

/** The mean loss of rows of scores. `labels` has each row's class, or a probability for each score. */
export function softmaxCrossEntropy<Where extends GPU | Recorder>(
  where: Where,
  scores: Data,
  labels: Data,
): Single<Where>;

/** Records a step that changes a plan's states in place. */
export type Optimiser<Options> = (
  recorder: Recorder,
  weights: Handle | Handle[],
  grads: Handle | Handle[],
  options?: { rate?: number | Scalar | Handle } & Options,
) => void;

export const sgd: Optimiser<{ momentum?: number }>;
export const adam: Optimiser<{ beta1?: number; beta2?: number; epsilon?: number }>;

export {};
