import type { AsyncOptions, GPU, IGPUSettings } from './index.cjs';

/** The typed array that holds each type. `float16` is held as its bits, and `bool` as 0 and 1. */
export interface TensorDataTypes {
  float32: Float32Array;
  float64: Float64Array;
  float16: Uint16Array;
  int64: BigInt64Array;
  int32: Int32Array;
  uint32: Uint32Array;
  int16: Int16Array;
  uint16: Uint16Array;
  int8: Int8Array;
  uint8: Uint8Array;
  bool: Uint8Array;
}

export type TensorType = keyof TensorDataTypes;

export class Tensor<Type extends TensorType = TensorType> {
  /** `data` is flat, with the last axis varying fastest. A typed array is not copied. */
  constructor(
    type: Type,
    data: TensorDataTypes[Type] | readonly (number | bigint | boolean)[],
    dims?: readonly number[],
  );
  constructor(data: TensorDataTypes[Type], dims?: readonly number[]);
  readonly type: Type;
  readonly data: TensorDataTypes[Type];
  readonly dims: readonly number[];
  readonly size: number;
  readonly location: 'cpu';
  reshape(dims: readonly number[]): Tensor<Type>;
  getData(): Promise<TensorDataTypes[Type]>;
  dispose(): void;
}

export interface ValueMetadata {
  readonly name: string;
  readonly isTensor: true;
  readonly type: TensorType;
  /** A string stands for a length that each run chooses. */
  readonly shape: readonly (number | string)[];
}

export type Feeds = Readonly<Record<string, Pick<Tensor, 'type' | 'data' | 'dims'>>>;

export interface Layer {
  /** Of its first node. */
  name: string;
  /** Of all the nodes that were fused into it. */
  operators: string[];
  backend: string;
  device: string;
  /** With its transfers. */
  ms: number;
  /** That its kernels were given to read and write. */
  bytes: number;
  /** To and from devices. */
  bytesCopied: number;
}

export interface LayerProfile {
  /** In the order in which they ran. */
  layers: Layer[];
  ms: number;
  table(): string;
  /** As JSON, this opens in Perfetto or chrome://tracing. */
  trace(): { traceEvents: object[] };
}

export interface SessionOptions extends IGPUSettings {
  /** Files of weights, by the `path` that the model names. `data` is their bytes, or where they are. */
  externalData?: readonly (
    string | { path: string; data: string | ArrayBufferLike | ArrayBufferView }
  )[];
}

/** For programs written for onnxruntime. Nothing in it has an effect. */
export const env: Record<string, unknown>;

export class InferenceSession {
  private constructor();
  static create(
    pathOrBytes:
      | string
      | { readonly href: string; readonly protocol: string }
      | ArrayBufferLike
      | ArrayBufferView,
    options?: SessionOptions,
  ): Promise<InferenceSession>;
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly ValueMetadata[];
  readonly outputMetadata: readonly ValueMetadata[];
  /** Gives the outputs that `fetches` names, or all of them. */
  run(
    feeds: Feeds,
    fetches?: readonly string[] | Readonly<Record<string, unknown>>,
    options?: AsyncOptions & Readonly<Record<string, unknown>>,
  ): Promise<Record<string, Tensor>>;
  /** Runs once, by default on the last run's inputs, and tells where the time went. */
  profile(feeds?: Feeds): Promise<LayerProfile>;
  memory(): ReturnType<GPU['memory']>;
  release(): Promise<void>;
}

/** `Symbol.dispose`, where the compiler's library has it. */
export interface InferenceSession extends Pick<GPU, keyof GPU & symbol> {}
