/** Holding weakly has a cost that most lists never need to pay, so the newest are held outright. */
const HELD = 64;

/**
 * A list that does not keep its members alive for ever: a server may make kernels and never destroy
 * them.
 * @template {object} Member
 */
export class WeakList {
  /** @typedef {import('../engines/engine.js').Weak<Member>} Reference */

  /** @type {Member[]} */
  #newest = [];
  /** @type {Set<Reference>} */
  #older = new Set();
  /** @type {WeakMap<Member, Reference> | undefined} */
  #references;
  #pruneAt = HELD;

  /** @param {import('../api/session.js').Session} session makes the weak references */
  constructor(session) {
    this.session = session;
  }

  /** @param {Member} member */
  add(member) {
    if (this.#newest.push(member) <= HELD) return;
    const oldest = /** @type {Member} */ (this.#newest.shift());
    const reference = this.session.weakRef(oldest);
    (this.#references ??= new WeakMap()).set(oldest, reference);
    if (this.#older.add(reference).size < this.#pruneAt) return;
    for (const each of this.#older) if (!each.deref()) this.#older.delete(each);
    this.#pruneAt = HELD + 2 * this.#older.size;
  }

  /** @param {Member} member */
  remove(member) {
    const position = this.#newest.indexOf(member);
    const reference = this.#references?.get(member);
    if (position >= 0) this.#newest.splice(position, 1);
    else if (reference) this.#older.delete(reference);
  }

  /** Oldest first. */
  all() {
    return [...[...this.#older].flatMap((reference) => reference.deref() ?? []), ...this.#newest];
  }
}
