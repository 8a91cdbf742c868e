// The interface between lib/api and everything beyond the js backend. lib/engines/native implements it
// over the addon, and lib/engines/browser over WebAssembly, WebGL2 and WebGPU. node.js chooses between
// the two. Neither loads anything until it is needed.
// Every failure is an error from lib/core/errors.js.

import { createError } from '../core/errors.js';

/**
 * @typedef {Float32Array | Float64Array | Int32Array | Uint32Array | Int16Array | Uint16Array
 *   | Int8Array | Uint8Array | Uint8ClampedArray} NumberArray
 */

/**
 * @typedef {object} Engine
 * @property {{ name: string, title?: string, loader?: string }[]} [backends] each bk_backend_label
 * @property {(backend?: string) => Device[]} devices Starts the drivers, or only the one named.
 * @property {(options: ContextOptions) => Context} createContext Costs about a microsecond and
 *   starts no driver unless one is pinned. Throws ERR_NO_BACKEND or ERR_NO_DEVICE with the reason.
 * @property {<T extends NumberArray>(Type: ArrayType<T>, length: number) => T} createResult An
 *   ordinary typed array, at any size the cheapest to be had, for a launch or a read that writes
 *   all of it. Until then it holds anything at all, so it must not reach the user.
 * @property {(words: Uint32Array, facts: Float64Array) => number | undefined} [laneAxis] The axis whose
 *   threads would share a vector on this processor, or -1 where a loop's iterations would.
 * @property {(subject: Subject, question: Question) => Section[] | string} [explain] Compiles a
 *   launch without running it. Gives words, or the listing that was asked for.
 */

/**
 * A launch to explain.
 * @typedef {object} Subject
 * @property {Uint32Array} words the encoded IR
 * @property {Float64Array} facts three sizes, each buffer's length and each parameter, or NaN
 * @property {{ name: string, bytes: number }[]} buffers
 * @property {string[]} math the inexact `Math` functions in its source
 * @property {boolean} isDouble
 * @property {boolean} checksBounds
 * @property {boolean} [general] whether its code serves all sizes
 */

/**
 * @typedef {{ target?: string, ir?: string, code: boolean }} Question A backend's name stands for
 *   its target, and no name for the CPU's. `ir` is a pass's name, or 'all'.
 * @typedef {[heading: string, sentences: string[]]} Section
 */

/**
 * What lib/placement assumes of an engine that it has not loaded. Times are in ms.
 * @typedef {object} Costs
 * @property {string} where ends "it takes 1 ms ..."
 * @property {string} answer ends "js is done before ..."
 * @property {number} surelyJs fewer operations than this are never timed
 * @property {number} surelyEngine nor are so many or more
 * @property {number} jsMs for an operation
 * @property {number} coldJsMs likewise, before V8 has optimised it
 * @property {number} engineMs likewise
 * @property {(bindings: (Binding | null)[], cells: number) => number} launchMs transfers included
 * @property {(bindings: (Binding | null)[]) => number} fetchMs to bring resident data to js
 * @property {() => number} startMs to load the engine and compile a kernel
 * @property {number} restartMs the least of that, for a kernel made again from one source
 * @property {number} surpriseMs an open-ended call that takes js longer may be worth moving
 * @property {number} tickMs of the clock, or 0 if it is fine
 * @property {number} firstTrial after how many calls
 * @property {boolean} takesOpenEnded whether loops that data ends are safer there than on js
 * @property {boolean} mayRecover whether it may later run what it has refused
 * @property {{ run: number, launch: number, unknownNumber: number }} plan The operations that js
 *   does in the time by which the engine is slower to make a run, and each launch in it; and what
 *   stands for a count or an argument that comes with each run.
 * @property {() => void} [finish] waits for queued work, where a launch does not
 * @property {() => Promise<unknown> | undefined} [idle] likewise, without blocking
 */

/**
 * @template {NumberArray} T
 * @typedef {{ new (length: number): T, new (buffer: ArrayBuffer, byteOffset?: number, length?: number): T,
 *   BYTES_PER_ELEMENT: number }} ArrayType
 */

/**
 * @typedef {object} Device
 * @property {string} id such as 'opencl:0'
 * @property {string} name
 * @property {string} backend
 * @property {'cpu' | 'integrated' | 'discrete' | 'software'} type
 * @property {number} memory bytes
 * @property {boolean} unifiedMemory
 * @property {string} driver
 * @property {boolean} float64
 * @property {boolean} keepsNaN
 */

/**
 * With neither `backend` nor `device`, the engine places each launch.
 * @typedef {object} ContextOptions
 * @property {string} [backend] pins the one of that name, or with 'cpu' the best for the processor
 * @property {string | RegExp} [device] pins a device: the user's option or BREAKEVEN_DEVICE, as given
 * @property {number} [cpuThreads]
 * @property {number} [memoryLimit] bytes of buffer memory on each device
 */

/**
 * What one `GPU` holds. Contexts, kernels and buffers that are dropped are found and released.
 * @typedef {object} Context
 * @property {Device | null} device the pinned one
 * @property {(words: Uint32Array, options: KernelOptions) => EngineKernel} createKernel Takes the
 *   encoded IR. Programs and their code are cached in the process.
 * @property {(script: import('./script.js').Script) => import('./script.js').Player}
 *   [createPlan] Without it, a plan's launches are replayed one by one.
 * @property {(byteLength: number) => Resident} createBuffer Reads as zeros, and takes no memory
 *   until it is written.
 * @property {(data: NumberArray) => Resident} upload
 * @property {<T extends NumberArray>(Type: ArrayType<T>, length: number) => T} alloc `gpu.alloc`
 * @property {<T extends object>(target: T) => Weak<T>} [weakRef] Unlike a `WeakRef`, it does not
 *   keep its target alive until the synchronous code ends. It outlasts the context.
 * @property {() => MemoryFigures} memory
 * @property {() => void} startProfile
 * @property {() => ProfileEvent[]} stopProfile
 * @property {() => void} destroy Frees the pool and releases every buffer that this context made;
 *   using one then throws ERR_DELETED. Async launches in flight still finish.
 */

/**
 * @template T
 * @typedef {{ deref(): T | undefined }} Weak
 */

/**
 * @typedef {object} KernelOptions
 * @property {string} name for profiles and messages
 * @property {boolean} [wait] launches wait for the device, so that a fault is thrown by its call
 * @property {import('../placement/advice.js').SingleAdvice} [advice] to be told what its calls take
 * @property {import('../frontend/index.js').CompiledKernel} compiled what was encoded, which an
 *   engine written in JavaScript needs in place of the words
 */

/**
 * `size` is the three thread counts. `bindings` has one entry for each bound buffer of the IR, in
 * its order, and `params` one number for each parameter. None of the three is kept, so they can be
 * reused. Bindings may overlap: the result is as if all reads came first.
 * @typedef {object} EngineKernel
 * @property {(size: ArrayLike<number>, bindings: Binding[], params: ArrayLike<number>) => void}
 *   launch Typed arrays are finished with on return; work on resident buffers may stay queued.
 * @property {(size: ArrayLike<number>, bindings: Binding[], params: ArrayLike<number>, stop: Stop)
 *   => Promise<void>} launchAsync Runs off this thread, on a snapshot of what it reads.
 *   Typed arrays that it writes must be out of the user's reach until it settles. Resident buffers
 *   may be used, overwritten or released at once. Work that is refused outright throws.
 * @property {() => Run} lastRun Describes the latest launch that finished; built on demand.
 * @property {() => void} release
 */

/**
 * How async work is cancelled: an AbortSignal that costs a tiny call nothing. Work that has been
 * stopped rejects, unless it was too late.
 * @typedef {object} Stop
 * @property {boolean} isStopped
 * @property {(() => void) | null} onStop for the engine to set
 */

/** @typedef {NumberArray | Resident} Binding */

/**
 * Bytes with no fixed home. Any context of the same engine can use them.
 * @typedef {object} Resident
 * @property {number} byteLength
 * @property {boolean} [isOnHost] whether `borrow` would cost nothing
 * @property {(target: NumberArray) => void} read Fills `target`, which is no longer than this.
 * @property {(target: NumberArray) => Promise<void>} [readAsync] where `read` cannot wait
 * @property {<T extends NumberArray>(Type: ArrayType<T>) => T} [borrow] The bytes themselves, for
 *   js to read, where the engine keeps them in an ordinary array.
 * @property {(source: NumberArray) => void} write Replaces the first `source.byteLength` bytes.
 * @property {() => void} clear
 * @property {(context?: Context) => Resident} clone Copies nothing until one of the two is written.
 *   The clone lasts as long as `context` does, which by default is the original's.
 * @property {(byteOffset: number, byteLength: number) => Resident} view A window on the same
 *   bytes, which lasts as long as they do. Releasing it does nothing.
 * @property {() => void} release Twice is harmless; any other use afterwards throws ERR_DELETED.
 */

/**
 * What a launch or a later read throws when a kernel reached a `fail` instruction. It has the code
 * ERR_LOOP_LIMIT, since no other fault can be deferred; whoever made the kernel can say more.
 * @typedef {import('../core/errors.js').CodedError & { fault: { code: number, detail: number } }}
 *   FaultError
 */

/** @typedef {{ backend: string, device: string, reason: string, bytesCopied: number }} Run */
/** @typedef {{ live: number, pooled: number, peak: number, limit: number }} MemoryFigures */

/**
 * @typedef {object} ProfileEvent
 * @property {'kernel' | 'compile' | 'upload' | 'download' | 'copy'} kind
 * @property {string} name the kernel's, or empty for a transfer outside any launch
 * @property {string} backend
 * @property {string} device
 * @property {number} start ms, on the clock of `performance.now()`
 * @property {number} ms
 * @property {number} [deviceMs] by the device's own clock, where the driver has one
 * @property {number} bytes moved by a transfer, or bound to a kernel
 */

/** What stopped work rejects with, and a texture that it was to write throws. */
export const stoppedError = () => createError('ERR_DESTROYED', 'The call was cancelled');
