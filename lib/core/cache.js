/**
 * Remembers a limited amount of results, and forgets the one that was used longest ago.
 * @template Value
 */
export class BoundedCache {
  /** @type {Map<string, { value: Value, weight: number }>} */
  #entries = new Map();
  #weight = 0;

  /**
   * @param {number} capacity
   * @param {(value: Value) => number} [weigh] how much of the capacity a value takes
   */
  constructor(capacity, weigh = () => 1) {
    this.capacity = capacity;
    this.weigh = weigh;
  }

  /**
   * @param {string} key
   * @param {() => Value} make
   * @returns {Value}
   */
  get(key, make) {
    const known = this.#entries.get(key);
    if (known) {
      // Keeping the order costs more than the look-up, and matters only once room runs short.
      if (this.#weight > this.capacity / 2) {
        this.#entries.delete(key);
        this.#entries.set(key, known);
      }
      return known.value;
    }
    const value = make();
    const weight = this.weigh(value);
    this.#weight += weight;
    for (const [oldest, entry] of this.#entries) {
      if (this.#weight <= this.capacity) break;
      this.#entries.delete(oldest);
      this.#weight -= entry.weight;
    }
    this.#entries.set(key, { value, weight });
    return value;
  }
}
