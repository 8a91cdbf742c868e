// What goes into `compile` and what comes out of it.

/**
 * A function's source, parsed once.
 * @typedef {object} ParsedFunction
 * @property {string} source
 * @property {string} name '' when it has none
 * @property {string[]} parameters a destructured parameter is given as its source text
 * @property {number} required how many of them a call must give
 * @property {import('acorn').Function} node
 * @property {number} offset what to subtract from the tree's positions to index `source`
 * @property {number} id unique in this process
 * @property {boolean} [isLibrary] whether it is the language's own, so that errors show its caller
 */

/**
 * How an array's elements are stored. 'float16' is held in a Uint16Array.
 * @typedef {'float32' | 'float64' | 'float16' | 'int32' | 'uint32' | 'int16' | 'uint16' | 'int8'
 *   | 'uint8' | 'uint8clamped'} ElementType
 */

/**
 * What a kernel specialises on in a scalar argument; `scalarKind` gives it. Of whole numbers,
 * 'positive' is 1 to 2^24 - 1, 'small' is less than 2^24 in size and 'whole' less than 2^53. A kind
 * that holds more is also right: 'small' for 'positive', 'int32' for both, 'float' for any number.
 * @typedef {'boolean' | 'positive' | 'small' | 'int32' | 'uint32' | 'whole' | 'float'} ScalarKind
 */

/**
 * A flat array of width × height × depth cells, x fastest, with `vector` elements in each cell.
 * `Array2D(4)` has rank 2 and vector 4; `Array(3)` has rank 0 and vector 3.
 * @typedef {object} ArrayKind
 * @property {ElementType} element
 * @property {number} rank 0 to 3
 * @property {number} [vector] 1 (the default) to 4
 * @property {boolean} [isEmpty] it is `[]`, whose items could have been anything
 * @property {boolean} [isPlain] it was given as a plain array, whose methods differ from a typed one's
 * @property {boolean} [normalized] bytes are read as value / 255
 * @property {'all' | 'some'} [booleans] how many of the elements were given as booleans, if any
 */

/**
 * A function that the kernel may call. Of two with one name the later wins.
 * @typedef {object} AddedFunction
 * @property {string} name
 * @property {ParsedFunction} parsed
 * @property {(string | undefined)[]} [argumentTypes] only 'Integer' matters: it truncates
 * @property {string} [returnType] likewise
 */

/**
 * Everything that the generated code depends on. Sizes are not part of it.
 * @typedef {object} Signature
 * @property {(ScalarKind | ArrayKind)[]} args the caller truncates an argument typed `Integer`
 * @property {string[]} [paths] of each of `args`, where they are parts as in paths.js
 * @property {number} dimensions how many axes the threads have, 1 to 3
 * @property {boolean} [manyThreads] must be set when an axis has more than `SMALL_LIMIT` threads
 * @property {boolean} [hugeArrays] must be set when an array has more than `LARGEST_SIZE` elements
 * @property {Record<string, number | boolean | ArrayKind>} [constants] scalars are compiled in
 * @property {AddedFunction[]} [functions]
 * @property {AddedFunction[]} [mapped] a kernel map's functions: `mapped[k]` fills output k + 1
 * @property {ElementType} [outputType] of every output. By default 'float32', or in double the
 *   integer type of a result that is a 32-bit word
 * @property {boolean} [double] give JavaScript's answer, rather than compute in float32
 * @property {boolean} [driverMath] also make the program's `driverCode`
 * @property {boolean} [graphical] `this.color` fills output 0 with RGBA bytes, y = 0 first
 * @property {boolean} [floorColors] `this.color` rounds down, as in gpu.js's cpu mode
 * @property {boolean} [scatter] the kernel has `threads`, and writes with `this.store`
 * @property {boolean} [checkBounds]
 * @property {boolean} [reproducible]
 * @property {number} [loopMaxIterations]
 * @property {number[]} [kept] results of loops that go to further outputs, by their order in the graph
 * @property {boolean} [isDerived] it was written from a graph, and may name the graph's own operations
 */

/**
 * @typedef {{ from: 'argument', index: number } | { from: 'constant', name: string }} ArrayOrigin
 */

/**
 * What to bind to a buffer. A table is a long array literal of the kernel's own.
 * @typedef {ArrayOrigin
 *   | { from: 'table', data: Float32Array | Float64Array | Int32Array }
 *   | { from: 'output', index: number }} BufferSource
 */

/**
 * What to pass as a scalar parameter. An `i32` parameter takes `value | 0`, so a boolean is 0 or 1.
 * - argument: the scalar argument itself
 * - extent: an array's width, height or depth in cells, for axis 0, 1 or 2
 * - output: the output's size along an axis, 1 where it has none (scatter kernels only)
 * - seed: 32 bits for `Math.random`, different for each call
 * @typedef {{ from: 'argument', index: number }
 *   | { from: 'extent', array: ArrayOrigin, axis: number }
 *   | { from: 'output', axis: number }
 *   | { from: 'seed' }} ParameterSource
 */

/** @typedef {ParameterSource | { from: 'threads', axis: number }} SizeSource */

/**
 * What compiling may ask about a launch.
 * @typedef {object} Sizes
 * @property {(source: SizeSource) => number} exactly of anything but a scalar argument
 * @property {(source: SizeSource) => number} bound no less than its size. Code may be made anew for
 *   each bound, so they had best be few.
 */

/**
 * An argument that every thread reads at its own place, and so must be large enough.
 * @typedef {object} OwnRead
 * @property {number} index of the argument
 * @property {number[]} axes the thread axis behind each index, x first
 * @property {boolean} [isCopied] whether it is only stored, as it is
 */

/**
 * @typedef {object} OutputInfo
 * @property {ElementType} element
 * @property {number} vector elements in each cell, 1 to 4, stored side by side
 */

/**
 * @typedef {{ kind: 'loops', place: () => string, mayBeEndless: boolean } | { kind: 'read' | 'write', name: string, axis?: string,
 *   explain?: (index: number) => string }} FaultInfo
 */

/**
 * A figure for one cell, given the threads along each axis and the parameters' values.
 * @typedef {(size: ArrayLike<number>, params: ArrayLike<number>) => number} Estimate
 */

/**
 * @typedef {object} Work
 * @property {Estimate} cost about how many simple operations a cell takes
 * @property {Estimate} iterations the most loop iterations that a cell can take
 * @property {number[]} parameters the positions of those that either depends on
 */

/**
 * The buffers and parameters are only those that the code uses, and every output. They may differ
 * between targets.
 * @typedef {object} CompiledKernel
 * @property {'js' | 'native'} target
 * @property {import('../ir/index.js').Program} program
 * @property {BufferSource[]} buffers one for each bound buffer of the program: inputs, then outputs
 * @property {ParameterSource[]} params one for each parameter of the program
 * @property {OutputInfo[]} outputs the result, then one for each mapped function
 * @property {FaultInfo[]} faults fault code n is `faults[n - 1]`; empty when it cannot fault
 * @property {boolean[]} ownCell for each buffer, whether a thread reads only its own cell. An output
 *   of the same shape and element type may then be the very same memory
 * @property {OwnRead[]} ownReads
 * @property {BufferSource[]} rounded in single, arrays of 32-bit integers that it takes as floats
 * @property {Work} work
 * @property {string[]} [paths] the signature's
 * @property {{ parsed: ParsedFunction, signature: Signature }} [origin] of a kernel, but not of a loop
 */

export {};
