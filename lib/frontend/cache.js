/**
 * Remembers a limited number of results, and forgets the one that was used longest ago.
 * @template Value
 */
export class BoundedCache {
  /** @type {Map<string, Value>} */
  #entries = new Map();

  /** @param {number} capacity */
  constructor(capacity) {
    this.capacity = capacity;
  }

  /**
   * @param {string} key
   * @param {() => Value} make
   * @returns {Value}
   */
  get(key, make) {
    const known = this.#entries.get(key);
    // Keeping the order costs more than the look-up, and matters only once room runs short.
    if (known !== undefined && this.#entries.size < this.capacity) return known;
    const value = known ?? make();
    this.#entries.delete(key);
    this.#entries.set(key, value);
    if (this.#entries.size > this.capacity) {
      const [oldest] = this.#entries.keys();
      this.#entries.delete(oldest);
    }
    return value;
  }
}
