// What differs between Node.js and a browser. Each entry point fills this in once.

/**
 * Pixels as `ImageData` holds them: RGBA bytes, the top row first.
 * @typedef {{ data: Uint8ClampedArray | Uint8Array, width: number, height: number }} Picture
 */

/** @typedef {{ size: number[], data: import('../engines/engine.js').Resident }} Captured */

/**
 * @typedef {object} Canvas
 * @property {number} width
 * @property {number} height
 * @property {(kind: string) => unknown} [getContext]
 */

/**
 * A graphical kernel's result: RGBA bytes, the bottom row first.
 * @typedef {object} Frame
 * @property {number} width
 * @property {number} height
 * @property {unknown} data wherever it is
 * @property {(use: (pixels: import('../engines/engine.js').NumberArray) => void) =>
 *   void | Promise<void>} withPixels hands `use` a copy, at once if it can
 */

/** @typedef {{ description: string, object: Record<string, unknown> }} ClosureScope */

/**
 * @typedef {{ postMessage(message: unknown): void, terminate(): unknown, ref?(): void, unref?(): void }}
 *   WasmWorker
 */

/**
 * @typedef {object} WasmHost
 * @property {(isUrgent: boolean) => Uint8Array | null} read gives breakeven.wasm, or throws a refusal
 * @property {() => number} cores
 * @property {boolean} maySleep whether this thread may
 * @property {boolean} [plain] skips every optional pass, for testing them
 * @property {(program: string, onMessage: (data: any) => void, onError: () => void) => WasmWorker}
 *   [startWorker] Calls the function in `program` with its port. Only where memory can be shared
 */

/**
 * @typedef {object} Platform
 * @property {string[]} backends those that `mode` may pin, apart from 'js'
 * @property {import('../engines/engine.js').Engine} engine
 * @property {import('../engines/engine.js').Costs} costs
 * @property {() => void} [loadGlsl] where a program need not import the translator itself
 * @property {(value: unknown) => boolean} [isProxy]
 * @property {(fn: Function) => ClosureScope[] | undefined} [readClosure] from the innermost out
 * @property {() => string | undefined} [defaultDevice] for a `GPU` that names none
 * @property {(value: object) => Picture | null} [readPicture] of an image, a video or a canvas
 * @property {(context: () => import('../engines/engine.js').Context | null) =>
 *   (value: object) => Captured | null} [capturer] For one argument. What it captures lasts until its next
 * @property {boolean} [hasDriverMath] whether its engine can use a program's `driverCode`
 * @property {() => Promise<boolean>} [hasWebGPUAdapter]
 * @property {() => Canvas} [createCanvas] for a `GPU` that is given none
 * @property {(canvas: Canvas, frame: Frame) => boolean | Promise<void>} [draw] Shows a frame, or
 *   gives false where it knows no better way than `putImageData`.
 */

export const platform = /** @type {Platform & { wasm: WasmHost }} */ ({});

/** @param {Partial<typeof platform>} parts */
export function setPlatform(parts) {
  Object.defineProperties(platform, Object.getOwnPropertyDescriptors(parts));
}

/** The method by which Node.js's console prints an object. */
export const inspect = Symbol.for('nodejs.util.inspect.custom');

/** `Symbol.dispose`, or the stand-in that compilers use where the language lacks it. */
export const dispose = /** @type {typeof Symbol.dispose} */ (
  Symbol.dispose ?? Symbol.for('Symbol.dispose')
);
