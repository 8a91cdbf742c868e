// The memory in which kernels run, and its allocator.

import { createError } from '../../core/errors.js';
import { formatBytes } from '../../core/format.js';

const PAGE_BYTES = 1 << 16;
/** The launcher's own data, which also keeps all else above BK_WASM_LOWEST_ADDRESS. */
const FIRST_PAGES = 16;
/** 2 GB, or less where that much address space cannot be reserved, as on phones. */
const MOST_PAGES = [1 << 15, 1 << 13, 1 << 11];
export const MOST_HEAP_BYTES = MOST_PAGES[0] * PAGE_BYTES;
const ALIGNMENT = 64;

/** @param {number} bytes */
const rounded = (bytes) => Math.ceil(Math.max(bytes, 1) / ALIGNMENT) * ALIGNMENT;

/**
 * @param {number} bytes
 * @param {unknown} [cause]
 */
export const heapFullError = (bytes, cause) =>
  createError(
    'ERR_OUT_OF_MEMORY',
    `WebAssembly's memory has no room for ${formatBytes(bytes)} more`,
    { cause },
  );

/** @param {boolean} shared */
function createMemory(shared) {
  let failure;
  for (const maximum of MOST_PAGES) {
    try {
      return new WebAssembly.Memory({ initial: FIRST_PAGES, maximum, shared });
    } catch (error) {
      failure = error;
    }
  }
  throw heapFullError(FIRST_PAGES * PAGE_BYTES, failure);
}

export class Heap {
  /** @type {{ start: number, end: number }[]} in order, and none touching the next */
  #gaps = [];
  #bytes;

  /** @param {boolean} isShared */
  constructor(isShared) {
    this.memory = createMemory(isShared);
    this.#bytes = new Uint8Array(this.memory.buffer);
  }

  /** Growing detaches the buffer of a memory that is not shared, and a launch may grow it too. */
  get bytes() {
    return this.#bytes.length > 0
      ? this.#bytes
      : (this.#bytes = new Uint8Array(this.memory.buffer));
  }

  /** @param {number} bytes */
  allocate(bytes) {
    const size = rounded(bytes);
    for (;;) {
      const at = this.#gaps.findIndex(({ start, end }) => end - start >= size);
      if (at < 0) {
        this.#grow(size);
        continue;
      }
      const gap = this.#gaps[at];
      gap.start += size;
      if (gap.start === gap.end) this.#gaps.splice(at, 1);
      return gap.start - size;
    }
  }

  /**
   * @param {number} start
   * @param {number} bytes as it was allocated
   */
  free(start, bytes) {
    const gaps = this.#gaps;
    const end = start + rounded(bytes);
    let [at, high] = [0, gaps.length];
    while (at < high) {
      const middle = (at + high) >> 1;
      if (gaps[middle].start < start) at = middle + 1;
      else high = middle;
    }
    const [before, after] = [at > 0 ? gaps[at - 1] : undefined, gaps.at(at)];
    if (before?.end === start) before.end = after?.start === end ? gaps.splice(at, 1)[0].end : end;
    else if (after?.start === end) after.start = start;
    else gaps.splice(at, 0, { start, end });
  }

  /** @param {number} size */
  #grow(size) {
    const [last, length] = [this.#gaps.at(-1), this.memory.buffer.byteLength];
    const needed = size - (last?.end === length ? last.end - last.start : 0);
    let failure;
    // Each growth may set off a garbage collection, so they should be few.
    for (const bytes of [Math.max(needed, length / 2), needed]) {
      const pages = Math.ceil(bytes / PAGE_BYTES);
      try {
        this.free(this.memory.grow(pages) * PAGE_BYTES, pages * PAGE_BYTES);
        this.#bytes = new Uint8Array(this.memory.buffer);
        return;
      } catch (error) {
        failure = error;
      }
    }
    throw heapFullError(size, failure);
  }
}
