/**
 * Turns a list of numbers from fast-check into decisions. Zero, which is also what an exhausted
 * list gives, always picks the simplest, so shrinking the list shrinks the kernel.
 */
export class Choices {
  #numbers;
  #next = 0;

  constructor(numbers) {
    this.#numbers = numbers;
  }

  below(count) {
    return (this.#numbers[this.#next++] ?? 0) % count;
  }

  between(low, high) {
    return low + this.below(high - low + 1);
  }

  oneIn(count) {
    return this.below(count) === count - 1;
  }

  pick(options) {
    return options[this.below(options.length)];
  }

  /** Picks one of these functions, and calls it. */
  run(...options) {
    return this.pick(options)();
  }
}

/** How a kernel indexes and rounds, and how plain JavaScript says the same under the language's rules. */
export const KERNEL = {
  read: (array, ...indices) => array + indices.map((index) => `[${index}]`).join(''),
  write: (array, index, value) => `${array}[${index}] = ${value};`,
  round: (value) => `(${value})`,
};

export const PLAIN = {
  read: (array, ...indices) => `at${indices.length}(${array}, ${indices.join(', ')})`,
  write: (array, index, value) => `put(${array}, ${index}, ${value});`,
  round: (value) => `Math.fround(${value})`,
};

const inside = (array, index) => index >= 0 && index < array.length;
const at1 = (array, x) => (inside(array, Math.trunc(x)) ? array[Math.trunc(x) + 0] : 0);

export const PLAIN_HELPERS = {
  at1,
  at2: (rows, y, x) => at1(at1(rows, y) || [], x),
  put(array, x, value) {
    if (inside(array, Math.trunc(x))) array[Math.trunc(x) + 0] = value;
  },
};
