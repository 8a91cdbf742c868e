// The types that gpu.js has are here under its names, since other packages' typings import them.
// Nothing here needs the DOM's typings or Node's.

// ---- Data

export type NumberArray =
  | Float32Array
  | Float64Array
  | Int32Array
  | Uint32Array
  | Int16Array
  | Uint16Array
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray;

export type OutputType =
  | 'float32'
  | 'float64'
  | 'float16'
  | 'int32'
  | 'uint32'
  | 'int16'
  | 'uint16'
  | 'int8'
  | 'uint8'
  | 'uint8clamped';

export interface IKernelXYZ {
  x: number;
  y: number;
  z: number;
}

/** One to three extents. x varies fastest. */
export type Size = readonly number[] | Int32Array | { x: number; y?: number; z?: number };
export type OutputDimensions = [number] | [number, number] | [number, number, number] | Int32Array;
export type TextureDimensions = [number, number];

/** One, two or three levels of arrays around a row. */
type Rows<Row> = Row | Row[] | Row[][];
type Vector = [number, number] | [number, number, number] | [number, number, number, number];

export type Pixel = { r: number; g: number; b: number; a: number };

/** An image, a video, a canvas, or RGBA bytes laid out as `ImageData`. */
export interface Picture {
  readonly width: number;
  readonly height: number;
}

export type TextureArrayOutput = Rows<number[]> | Rows<Float32Array> | Rows<Vector[]>;

/** What a call returns. */
export type KernelOutput = void | number | TextureArrayOutput | Texture;

/** What a call takes. */
export type KernelVariable =
  | boolean
  | KernelOutput
  | Input
  | Rows<NumberArray>
  | NumberArray[][][]
  | ArrayBufferLike
  | Picture
  | Picture[];

/** A kernel also takes objects of those, arrays of objects, and BigInts. */
export type KernelArgument = KernelVariable | bigint | object;

/** What a kernel's parameter may be, seen from inside. */
export type ThreadKernelVariable =
  | boolean
  | number
  | Vector
  | Pixel
  | Pixel[][]
  | Rows<number[]>
  | Rows<NumberArray>
  | Rows<Vector[]>;

/** What a parameter may be declared as. */
type Parameter = ThreadKernelVariable | bigint | object;

export type ThreadFunctionResult = number | number[] | number[][] | Vector | Pixel | Boolean;

/** Flat data that kernels index as if it were nested. */
export class Input {
  constructor(value: number[] | NumberArray | ArrayBufferLike, size: Size, type?: OutputType);
  value: number[];
  size: number[];
  toArray(): TextureArrayOutput;
}

export function input(
  value: number[] | NumberArray | ArrayBufferLike,
  size: Size,
  type?: OutputType,
): Input;

/** `Symbol.dispose`, where the compiler's library has it. */
type Disposal = typeof Symbol extends { readonly dispose: infer Key extends symbol }
  ? { [K in Key]: () => void }
  : {};

/** A handle on data that stays where kernels can use it. Kernels and `gpu.upload` make them. */
export class Texture {
  protected constructor();
  readonly output: number[];
  readonly dimensions: number[];
  readonly type: GPUTextureType;
  kernel: Kernel;
  toArray(): TextureArrayOutput;
  /** Copies nothing until one of the two is written. */
  clone(): Texture;
  clear(): void;
  delete(): void;
}
export interface Texture extends Disposal {}

// ---- Kernel functions

export interface IConstants {
  [name: string]: KernelVariable;
}

export interface IConstantsThis {
  [name: string]: ThreadKernelVariable;
}

export interface IKernelFunctionThis<Constants = {}> {
  thread: IKernelXYZ;
  output: IKernelXYZ;
  constants: Constants;
  /** In a graphical kernel: sets this cell's colour, each part from 0 to 1. */
  color(r: number, g?: number, b?: number, a?: number): void;
  /** In a kernel with `threads`: writes an element of the flat output. */
  store(index: number, value: number): void;
  /** In a kernel with `threads`: adds to an element of the flat output. */
  atomicAdd(index: number, value: number): void;
}

export interface KernelFunction<Args extends Parameter[] = ThreadKernelVariable[], Constants = {}> {
  (this: IKernelFunctionThis<Constants>, ...args: Args): KernelOutput;
}

export type ThreadFunction<Args extends Parameter[] = ThreadKernelVariable[], Constants = {}> = (
  this: IKernelFunctionThis<Constants>,
  ...args: Args
) => ThreadFunctionResult;

type Width = 2 | 3 | 4;

export type GPUTextureType =
  'NumberTexture' | 'MemoryOptimizedNumberTexture' | `ArrayTexture(${1 | Width})`;

/** Any other name throws `ERR_SETTING`. */
export type GPUVariableType =
  | 'Number'
  | 'Float'
  | 'Integer'
  | 'Boolean'
  | 'Array'
  | 'Array2D'
  | 'Array3D'
  | 'Input'
  | 'LiteralInteger'
  | `Array${'' | '1D' | '2D' | '3D'}(${Width})`
  | `Matrix(${Width})`
  | `HTML${'Canvas' | 'Image' | 'ImageArray' | 'Video'}`
  | 'ImageBitmap'
  | 'ImageData'
  | 'OffscreenCanvas'
  | 'WebGPUBuffer'
  | GPUTextureType;

export interface ITypesList {
  [name: string]: GPUVariableType;
}
export type IGPUArgumentTypes = ITypesList;
export type IKernelValueTypes = ITypesList;

export interface IFunctionSettings {
  name?: string;
  argumentTypes?: string[] | { [name: string]: string };
  returnType?: string;
}
export type IGPUFunctionSettings = IFunctionSettings;

export interface IFunction {
  source: string | Function;
  settings: IFunctionSettings;
}

export interface IGPUFunction extends IFunctionSettings {
  source: string;
}

/** Its source must be JavaScript. */
export interface IGPUNativeFunction extends IGPUFunction {
  name: string;
}
export type INativeFunction = IGPUNativeFunction;
export type IInternalNativeFunction = IGPUNativeFunction;

export interface INativeFunctionList {
  [name: string]: IGPUNativeFunction;
}

export type GPUFunction<Args extends Parameter[] = ThreadKernelVariable[], Constants = {}> =
  ThreadFunction<Args, Constants> | IFunction | IGPUFunction | string;

export interface FunctionList {
  [name: string]: Function;
}

type AddedFunctions = (Function | string | IFunction | IGPUFunction)[] | FunctionList;
type MappedFunction = (...args: any[]) => ThreadFunctionResult;

export interface ISubKernelObject {
  [key: string]: MappedFunction;
}

export interface ISubKernelArray {
  [index: number]: MappedFunction;
}

export interface ISubKernel {
  name: string;
  source: string | Function;
  property: string | number;
  returnType?: string;
}

export interface ISubKernelsResults {
  [key: string]: KernelOutput;
}

export interface IMappedKernelResult {
  result?: KernelVariable;
  [key: string]: KernelVariable;
}

// ---- Kernels

export type Precision = 'single' | 'double' | 'unsigned';
export type Tactic = 'speed' | 'balanced' | 'precision';

/** Settings that a GPU passes on to its kernels. */
export interface SharedSettings {
  /** 'double' computes in float64. The result's type is `outputType`. */
  precision?: Precision;
  /** The type of a result's elements. */
  outputType?: OutputType;
  /** Throws for an index outside the data, instead of reading 0 or dropping the write. */
  checkBounds?: boolean;
  /** Forbids fusing and reordering arithmetic, and keeps a kernel on one backend. */
  reproducible?: boolean;
  functions?: AddedFunctions;
  nativeFunctions?: IGPUNativeFunction[];
  canvas?: any;
  context?: any;
}

/** A near miss of one of these names throws `ERR_SETTING`, and any other name gets one warning. */
export interface IKernelSettings extends SharedSettings {
  /** An axis of 0 gives an empty result. */
  output?: Size;
  /** Runs this many threads, which write with `this.store` and `this.atomicAdd`. */
  threads?: Size;
  constants?: object;
  /** Outside numbers, arrays, objects and functions, by the names that the kernel uses. Read at each call. */
  scope?: object;
  constantTypes?: ITypesList;
  /** By position, or by name. A key that fits no parameter throws, unless a minifier renamed them. */
  argumentTypes?: ITypesList | string[];
  /** Returns a `Texture`. */
  pipeline?: boolean;
  /** Returns a new `Texture` from each call, instead of overwriting one. */
  immutable?: boolean;
  graphical?: boolean;
  asyncMode?: boolean;
  dynamicOutput?: boolean;
  loopMaxIterations?: number;
  randomSeed?: number;
  injectedNative?: string;
  subKernels?: ISubKernel[];
  debug?: boolean;
  // These are accepted, and change no result.
  dynamicArguments?: boolean;
  fixIntegerDivisionAccuracy?: boolean;
  optimizeFloatMemory?: boolean;
  returnType?: GPUVariableType;
  strictIntegers?: boolean;
  tactic?: Tactic;
  useLegacyEncoder?: boolean;
  validate?: boolean;
  onRequestFallback?: unknown;
  onRequestSwitchKernel?: unknown;
  pluginNames?: string[];
  poolSize?: number;
}
export interface IGPUKernelSettings extends IKernelSettings {}
export interface IDirectKernelSettings extends IKernelSettings {}

export type Backend = 'js' | 'simd' | 'wasm' | 'opencl' | 'gl' | 'webgl2' | 'webgpu';

export interface LastRun {
  backend: Backend;
  device: string;
  /** Why it ran there. */
  reason: string;
  bytesCopied: number;
}

export interface IKernelJSON {
  format: 'breakeven-kernel';
  version: number;
  source: string;
  settings: IJSONSettings;
}

export interface IJSONSettings {
  output?: number[];
  [setting: string]: unknown;
}

export interface IKernelFeatures {
  kernelMap: boolean;
  isDrawBuffers: boolean;
  isFloatRead: boolean;
  isTextureFloat: boolean;
  isIntegerDivisionAccurate: boolean;
  isSpeedTacticSupported: boolean;
  channelCount: number;
  maxTextureSize: number;
}

export interface ExplainOptions {
  /** Such as 'js', 'avx2', 'avx512', 'neon', 'wasm', 'opencl' or 'glsl'. By default, where the last call ran. */
  target?: string;
  /** Gives the IR after the pass of this name, or after every pass, in place of words. */
  ir?: string | boolean;
  /** Gives the machine code, the shader or the JavaScript, in place of words. */
  code?: boolean;
}

export class Kernel {
  protected constructor();
  static readonly mode: GPUMode | GPUInternalMode;
  static readonly isSupported: boolean;
  static readonly features: IKernelFeatures;

  readonly source: string;
  readonly built: boolean;
  /** Where the last call ran, and why. Null before the first. */
  readonly lastRun: LastRun | null;
  readonly fallbackReason: string | null;
  /** What the compiler did with the last call, or would do with `args`. */
  explain(options?: ExplainOptions & { args?: KernelArgument[] }): string;
  readonly argumentNames: string[];
  readonly texture: Texture;
  readonly mappedTextures?: Texture[];

  output: number[];
  outputType: OutputType;
  threads: number[] | null;
  precision: Precision | null;
  checkBounds: boolean;
  reproducible: boolean;
  constants: IConstants;
  scope: Record<string, unknown> | null;
  constantTypes: ITypesList | null;
  argumentTypes: string[] | null;
  returnType: string | null;
  functions: (Function | string | IFunction | IGPUFunction)[];
  nativeFunctions: IGPUNativeFunction[];
  injectedNative: string | null;
  subKernels: ISubKernel[];
  pipeline: boolean;
  immutable: boolean;
  graphical: boolean;
  asyncMode: boolean;
  dynamicOutput: boolean;
  dynamicArguments: boolean;
  loopMaxIterations: number;
  randomSeed: number | null;
  debug: boolean;
  canvas: any;
  context: any;
  strictIntegers: boolean;
  optimizeFloatMemory: boolean | null;
  useLegacyEncoder: boolean;
  tactic: Tactic;
  validate: boolean;

  setOutput(size: Size): this;
  setOutputType(type: OutputType): this;
  setThreads(size: Size): this;
  setPrecision(precision: Precision): this;
  setCheckBounds(on: boolean): this;
  setReproducible(on: boolean): this;
  setScope(scope: object): this;
  setConstants<Constants>(constants: Constants & object): this;
  setConstantTypes(types: ITypesList): this;
  setArgumentTypes(types: ITypesList | string[]): this;
  setFunctions(functions: AddedFunctions): this;
  setNativeFunctions(functions: IGPUNativeFunction[]): this;
  setInjectedNative(source: string): this;
  setPipeline(on: boolean): this;
  setImmutable(on: boolean): this;
  setGraphical(on: boolean): this;
  setAsyncMode(on: boolean): this;
  setDynamicOutput(on: boolean): this;
  setDynamicArguments(on: boolean): this;
  setLoopMaxIterations(iterations: number): this;
  setRandomSeed(seed: number): this;
  setDebug(on: boolean): this;
  setCanvas(canvas: any): this;
  setContext(context: any): this;
  setStrictIntegers(on: boolean): this;
  setOptimizeFloatMemory(on: boolean): this;
  setUseLegacyEncoder(on: boolean): this;
  setTactic(tactic: Tactic): this;
  addFunction<Args extends Parameter[] = ThreadKernelVariable[], Constants = {}>(
    source: GPUFunction<Args, Constants>,
    settings?: IFunctionSettings,
  ): this;
  addNativeFunction(name: string, source: string, settings?: IFunctionSettings): this;
  setSubKernels(subKernels: ISubKernel[]): this;

  /** Compiles for these arguments without running. */
  build(...args: KernelArgument[]): void;
  /** A call that keeps its result for `renderOutput`. */
  run(...args: KernelVariable[]): KernelVariable;
  /** The main output of the last `run`, or the texture that a `pipeline` kernel overwrites. */
  renderOutput(): KernelOutput;
  /** RGBA bytes with the highest y first, or with y = 0 first if flipped. */
  getPixels(flip?: boolean): Uint8ClampedArray;
  toJSON(): IKernelJSON;
  /** The source of a factory for this kernel that needs no library. */
  toString(...args: KernelVariable[]): string;
  destroy(removeCanvasReferences?: boolean): void;
}

export class CPUKernel extends Kernel {}
export class WebGLKernel extends Kernel {}
export class WebGL2Kernel extends WebGLKernel {}
export class HeadlessGLKernel extends Kernel {}

export interface AsyncOptions {
  /** An AbortSignal. It cancels the call, which then rejects with the signal's reason. */
  signal?: { readonly aborted: boolean; throwIfAborted(): void } | undefined;
}

export type AsyncArguments<Argument = KernelVariable> = Argument[] | [...Argument[], AsyncOptions];

export interface IKernelRunShortcutBase<Result = KernelOutput> extends Kernel, Disposal {
  (...args: KernelArgument[]): Result;
  kernel: Kernel;
  /** Calls the kernel without blocking the event loop. */
  exec(...args: AsyncArguments<KernelArgument>): Promise<Result>;
  /** Writes the flat result into `target`, and returns it. */
  into<Target extends NumberArray | Texture>(target: Target, ...args: KernelArgument[]): Target;
}

export interface IKernelRunShortcut extends IKernelRunShortcutBase {}

export interface IKernelMapRunShortcut<Map> extends IKernelRunShortcutBase<
  { result: KernelOutput } & { [Key in keyof Map]: KernelOutput }
> {}

// ---- What is inferred from a kernel's function and settings

/** What a call may pass for a parameter of this type. */
type Passed<Declared> = Declared extends number | boolean
  ? number | boolean
  : Declared extends bigint
    ? bigint
    : Declared extends ArrayLike<unknown> | Pixel
      ? Declared | Exclude<KernelVariable, void | number | boolean>
      : Declared extends object
        ? { [Key in keyof Declared]: Passed<Declared[Key]> }
        : Declared;

type PassedAll<Args extends unknown[]> = { [Index in keyof Args]: Passed<Args[Index]> };

/** A constant, as a kernel sees it. */
type Seen<Given> = Given extends number
  ? number
  : Given extends boolean
    ? boolean
    : Given extends Texture | Input | ArrayBuffer
      ? any
      : Given;

interface ArraysByType {
  float64: Float64Array;
  int32: Int32Array;
  uint32: Uint32Array;
  int16: Int16Array;
  uint16: Uint16Array;
  int8: Int8Array;
  uint8: Uint8Array;
  uint8clamped: Uint8ClampedArray;
}

/** Types cannot see that a result is a large integer, so say that with `outputType`. */
type RowOf<Args extends unknown[], Settings> = Settings extends { outputType: infer Type }
  ? Type extends keyof ArraysByType
    ? ArraysByType[Type]
    : Float32Array
  : Settings extends { precision: 'double' }
    ? Float64Array
    : true extends { [Index in keyof Args]: IsFloat64<Args[Index]> }[number]
      ? Float64Array
      : Float32Array;

type IsFloat64<Declared> = [Declared] extends [Rows<Float64Array>] ? true : false;

type Nested<Row, Output> = Output extends readonly [number, number, number] | IKernelXYZ
  ? Row[][]
  : Output extends readonly [number, number] | { x: number; y: number }
    ? Row[]
    : Output extends readonly [number] | { x: number }
      ? Row
      : KernelOutput;

/** The same type, which code written for gpu.js can still cast, as in `as number[][]`. */
type Castable<Result> = Result | (Result & number[] & number[][] & number[][][] & Texture);

type ResultOf<Args extends unknown[], Cell, Settings> = Settings extends { pipeline: true }
  ? Castable<Texture>
  : Settings extends { output: infer Output }
    ? true extends Settings[keyof Settings & ('pipeline' | 'graphical')]
      ? KernelOutput
      : 'subKernels' extends keyof Settings
        ? KernelOutput
        : [Cell] extends [number | void]
          ? Castable<Nested<RowOf<Args, Settings>, Output>>
          : Castable<Nested<RowOf<Args, Settings>[], Output>>
    : KernelOutput;

type With<Settings, Change> = Omit<Settings, keyof Change> & Change;

/** A call with some argument of gpu.js's type `KernelOutput`, which could be anything. */
type Untyped<Given extends unknown[]> = Given & (void extends Given[number] ? unknown : never);

interface InferredMembers<Args extends unknown[], Cell, Settings> {
  (...args: PassedAll<Args>): ResultOf<Args, Cell, Settings>;
  <Given extends KernelArgument[]>(...args: Untyped<Given>): KernelOutput;
  kernel: Kernel;
  /** Calls the kernel without blocking the event loop. */
  exec(...args: PassedAll<Args>): Promise<ResultOf<Args, Cell, Settings>>;
  exec(...args: [...PassedAll<Args>, AsyncOptions]): Promise<ResultOf<Args, Cell, Settings>>;
  exec<Given extends KernelArgument[]>(...args: Untyped<Given>): Promise<KernelOutput>;
  into: IKernelRunShortcut['into'];
  setOutput<const Output extends Size>(
    size: Output,
  ): InferredKernel<Args, Cell, With<Settings, { output: Output }>>;
  setOutputType<Type extends OutputType>(
    type: Type,
  ): InferredKernel<Args, Cell, With<Settings, { outputType: Type }>>;
  setPrecision<Given extends Precision>(
    precision: Given,
  ): InferredKernel<Args, Cell, With<Settings, { precision: Given }>>;
  setPipeline<On extends boolean>(
    on: On,
  ): InferredKernel<Args, Cell, With<Settings, { pipeline: On }>>;
  setGraphical<On extends boolean>(
    on: On,
  ): InferredKernel<Args, Cell, With<Settings, { graphical: On }>>;
  setAsyncMode(on: boolean): IKernelRunShortcut;
}

/** A kernel whose parameters follow from its function, and whose result from its settings. */
export type InferredKernel<Args extends unknown[], Cell, Settings> = InferredMembers<
  Args,
  Cell,
  Settings
> &
  Kernel &
  Disposal;

/** A kernel made with `asyncMode: true`. */
export interface AsyncKernel extends Omit<Kernel, 'getPixels'>, Disposal {
  (...args: AsyncArguments<KernelArgument>): Promise<KernelOutput>;
  kernel: Kernel;
  exec(...args: AsyncArguments<KernelArgument>): Promise<KernelOutput>;
  into<Target extends NumberArray | Texture>(
    target: Target,
    ...args: AsyncArguments<KernelArgument>
  ): Promise<Target>;
  getPixels(flip?: boolean): Promise<Uint8ClampedArray>;
}

/** What gpu.js's textures were made from. brain.js's typings name it. */
export interface IGPUTextureSettings {
  texture: unknown;
  size: number[];
  dimensions: number[];
  output: number[];
  context: unknown;
  kernel: Kernel;
  gpu?: GPU;
  type?: GPUTextureType;
}

// ---- Pipelines

export type IPipelineHandle = any;

export type PipelineFunction = (
  this: { constants: IConstantsThis },
  ...args: IPipelineHandle[]
) => IPipelineHandle;

export interface IPipelineSettings {
  constants?: IConstants;
  threads?: boolean;
}

export type PipelineResult = KernelOutput | KernelOutput[] | { [key: string]: KernelOutput };

export interface IPipelineRunShortcut {
  (...args: AsyncArguments): Promise<PipelineResult>;
  readonly backend: string | null;
  readonly lastRun: LastRun | null;
  readonly executorKind: string;
  readonly fallbackReason: string | null;
  readonly plan: object | null;
  /** What was fused for the last call, and what the compiler did with each launch. */
  explain(options?: ExplainOptions): string;
  setConstants(constants: IConstants): this;
  destroy(): Promise<void>;
}

// ---- The GPU

export type GPUMode = 'gpu' | 'cpu' | 'dev' | 'async' | Backend;
export type GPUInternalMode = 'headlessgl' | 'webasm' | 'webgl' | 'webgl2' | 'webgpu';

export interface Device {
  id: string;
  name: string;
  backend: Backend;
  type: 'cpu' | 'integrated' | 'discrete' | 'software';
  /** In bytes. */
  memory: number;
  unifiedMemory: boolean;
  driver: string;
  float64: boolean;
  keepsNaN: boolean;
}

export interface IGPUSettings extends SharedSettings {
  /** A backend's name pins it. By default each call runs wherever it finishes first. */
  mode?: GPUMode | GPUInternalMode;
  /** Pins a device by its type, its id, or a pattern in its name. */
  device?: 'cpu' | 'gpu' | 'integrated' | 'discrete' | (string & {}) | RegExp | Device;
  cpuThreads?: number;
  /** Bytes of buffer memory on each device. */
  memoryLimit?: number;
}

/** In bytes. */
export interface MemoryFigures {
  live: number;
  pooled: number;
  peak: number;
  limit: number;
}

export interface ProfileEvent {
  kind: 'kernel' | 'compile' | 'upload' | 'download' | 'copy';
  name: string;
  backend: string;
  device: string;
  /** On the clock of `performance.now()`. */
  start: number;
  ms: number;
  /** By the device's own clock, where it has one. */
  deviceMs?: number;
  bytes: number;
}

export interface Profile<Result = unknown> {
  /** What the profiled function returned. */
  readonly result: Result;
  readonly ms: number;
  readonly events: ProfileEvent[];
  /** The events summed by kind, kernel and device, longest first. */
  rows(): (Omit<ProfileEvent, 'start'> & { count: number })[];
  table(): string;
  /** In the format of Chrome's trace viewer. */
  trace(): object;
}

type AnyFunction = (...args: any[]) => unknown;

export interface CompileSettings extends Pick<SharedSettings, 'precision' | 'reproducible'> {
  /** The values of outside names, read at each call. Node.js finds them without this. */
  scope?: Record<string, unknown>;
  /** Throws `ERR_UNSUPPORTED` where a loop would run as JavaScript. */
  strict?: boolean;
}

export interface CompiledMembers<Fn extends AnyFunction> {
  readonly lastRun: LastRun | null;
  /** For each loop, whether it is parallel, vectorised or serial, and what stood in the way. */
  explain(): string;
  /** Runs the compiled loops on other threads. Leave the arguments alone until it settles. */
  exec(...args: Parameters<Fn>): Promise<Awaited<ReturnType<Fn>>>;
}

export type Compiled<Fn extends AnyFunction> = Fn & CompiledMembers<Fn>;

/** An ordinary function, made fast: the same result, the same writes and the same exceptions. */
export function compile<Fn extends AnyFunction>(fn: Fn, settings?: CompileSettings): Compiled<Fn>;

export class GPU {
  /** Every device that kernels can run on. Starts the drivers. */
  static devices(): Device[];

  static readonly isGPUSupported: boolean;
  static readonly isKernelMapSupported: boolean;
  static readonly isSinglePrecisionSupported: boolean;
  static readonly isHeadlessGLSupported: boolean;
  static readonly isWebGLSupported: boolean;
  static readonly isWebGL2Supported: boolean;
  static readonly isWebGPUSupported: boolean;
  static readonly isWebAssemblySupported: boolean;
  static readonly isCanvasSupported: boolean;
  static readonly isOffscreenCanvasSupported: boolean;
  static readonly isGPUHTMLImageArraySupported: boolean;
  static isWebGPUAvailable(): Promise<boolean>;
  static enableValidation(): void;
  static disableValidation(): void;

  constructor(settings?: IGPUSettings);

  mode: string;
  Kernel: typeof Kernel;
  readonly kernels: Kernel[];
  functions: GPUFunction[];
  nativeFunctions: IGPUNativeFunction[];
  canvas: any;
  context: any;

  // With three type parameters that have no default, it is passed over where gpu.js's are given.
  createKernel<
    Cell extends KernelOutput,
    const Settings extends IGPUKernelSettings,
    Constants,
    Args extends Parameter[] = any[],
  >(
    source: (
      this: IKernelFunctionThis<
        unknown extends Constants ? any : { [Key in keyof Constants]: Seen<Constants[Key]> }
      >,
      ...args: Args
    ) => Cell,
    settings?: Settings & { constants?: Constants },
  ): Settings extends { asyncMode: true }
    ? AsyncKernel
    : InferredKernel<Args, Cell, IGPUKernelSettings extends Settings ? {} : Settings>;
  createKernel<
    Args extends Parameter[] = ThreadKernelVariable[],
    Constants extends IConstantsThis = IConstantsThis,
  >(
    source: KernelFunction<Args, Constants> | string | IKernelJSON,
    settings: IGPUKernelSettings & { asyncMode: true },
  ): AsyncKernel;
  createKernel<
    Args extends Parameter[] = ThreadKernelVariable[],
    Constants extends IConstantsThis = IConstantsThis,
  >(
    source: KernelFunction<Args, Constants> | string | IKernelJSON,
    settings?: IGPUKernelSettings,
  ): IKernelRunShortcut;
  createKernel<Source extends KernelFunction<any, any>>(
    source: Source,
    settings?: IGPUKernelSettings,
  ): IKernelRunShortcut;

  createKernelMap<Args extends Parameter[] = ThreadKernelVariable[], Constants = null>(
    map: ISubKernelObject | ISubKernelArray,
    source: ThreadFunction<Args, Constants> | string,
    settings?: IGPUKernelSettings,
  ): ((...args: Args) => IMappedKernelResult) & IKernelMapRunShortcut<ISubKernelObject>;

  /** `compile`, with this GPU's devices and defaults. */
  compile<Fn extends AnyFunction>(fn: Fn, settings?: CompileSettings): Compiled<Fn>;

  /** Takes the kernels, then a function that calls them. */
  combineKernels(...parts: Function[]): IKernelRunShortcut;
  createPipeline(source: PipelineFunction, settings?: IPipelineSettings): IPipelineRunShortcut;

  addFunction<Args extends Parameter[] = ThreadKernelVariable[], Constants = {}>(
    source: GPUFunction<Args, Constants>,
    settings?: IFunctionSettings,
  ): this;
  setFunctions(functions: AddedFunctions): this;
  addNativeFunction(name: string, source: string, settings?: IFunctionSettings): this;
  setNativeFunctions(functions: IGPUNativeFunction[]): this;
  injectNative(source: string): this;

  /** Copies data into a texture. */
  upload(data: Exclude<KernelVariable, void | number | boolean>, size?: Size): Texture;
  /** A typed array in memory that the device reaches directly. */
  alloc<Array extends NumberArray>(
    Type: { new (length: number): Array; prototype: Array },
    length: number,
  ): Array;
  memory(): MemoryFigures;
  profile<Result>(action: () => Promise<Result>): Promise<Profile<Result>>;
  profile<Result>(action: () => Result): Profile<Result>;
  destroy(): Promise<void>;
}
export interface GPU extends Disposal {}

/** The same function under another name. */
export function alias<Source>(name: string, source: Source): Source;

export const utils: {
  /** The name that a variable has after minifying: `getMinifySafeName(() => x)`. */
  getMinifySafeName<Value>(getter: () => Value): string;
  splitArray<Array extends NumberArray>(array: Array, length: number): Array[];
};

export {};
