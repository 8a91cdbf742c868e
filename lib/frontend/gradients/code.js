// The source of a kernel that is being written. Whatever might be needed is written, and only what
// the effects rest on is printed.

/**
 * @typedef {object} Statement
 * @property {string} text the whole of it, or the head of one with `bodies`
 * @property {string} [defines] the variable or the array that it declares or changes
 * @property {boolean} [isEffect]
 * @property {boolean} [leaves] whether it is a `break`, and so needed if its loop is
 * @property {Statement[][]} [bodies] a loop's or a group's one, or the two of an `if`
 * @property {LoopNote} [loop]
 * @property {Statement} [parent]
 */

/**
 * @typedef {object} LoopNote
 * @property {number} most iterations
 * @property {boolean} [isRepeated] whether a gather would run it again for each of its terms
 */

/** Every name in the source is a few letters and a number. */
const NAME = /(?<![\w.$])[a-z]+\d+\b/g;
const BLOCK = '{';
/** Names, and tests and indices that the compiler mostly folds away. */
const FREE = /= (\w+;|\$within|\$iadd|Math\.imul|\w+ && \w+;)/;
const COSTLY = /Math\.(?!abs|min|max|imul|floor)|\/|\$random/;
const COSTLY_WEIGHT = 8;
/** A loop of so few iterations counts as written out. */
const SHORT_LOOP = 4;

/** @param {number} value */
export const literal = (value) =>
  value < 0 || Object.is(value, -0) ? `(-${-value})` : String(value);

export class Code {
  /** @type {Statement} */
  root = { text: '', bodies: [[]] };
  /** @type {{ parent: Statement, list: Statement[] }} where the next statement goes */
  #place = { parent: this.root, list: /** @type {Statement[][]} */ (this.root.bodies)[0] };
  /** @type {Statement[]} */
  #all = [];
  #serial = 0;

  fresh(prefix = 'v') {
    return prefix + this.#serial++;
  }

  /** @param {Statement} statement */
  #push(statement) {
    statement.parent = this.#place.parent;
    this.#place.list.push(statement);
    this.#all.push(statement);
    return statement;
  }

  /** @param {string} value */
  constant(value, name = this.fresh()) {
    this.#push({ text: `const ${name} = ${value};`, defines: name });
    return name;
  }

  /** @param {string} first */
  variable(first, name = this.fresh()) {
    this.#push({ text: `let ${name} = ${first};`, defines: name });
    return name;
  }

  /**
   * @param {string} target a variable, or an element of an array
   * @param {string} value
   */
  assign(target, value, operator = '=') {
    this.#push({ text: `${target} ${operator} ${value};`, defines: target.split('[')[0] });
  }

  /** @param {string} text */
  effect(text) {
    this.#push({ text, isEffect: true });
  }

  leave() {
    this.#push({ text: 'break;', leaves: true });
  }

  /**
   * @param {Omit<Statement, 'bodies'>} head
   * @param {(() => void)[]} writers
   */
  #nest(head, writers) {
    const bodies = writers.map(() => []);
    const parent = this.#push({ ...head, bodies });
    writers.forEach((write, i) => this.#at({ parent, list: bodies[i] }, write));
    return { parent, list: bodies[0] };
  }

  /**
   * @template T
   * @param {{ parent: Statement, list: Statement[] }} place
   * @param {() => T} write
   */
  #at(place, write) {
    const outer = this.#place;
    this.#place = place;
    const result = write();
    this.#place = outer;
    return result;
  }

  /**
   * Keeps this place for statements that are written later.
   * @returns {<T>(write: () => T) => T}
   */
  reserve() {
    const place = this.#nest({ text: '' }, [() => {}]);
    return (write) => this.#at(place, write);
  }

  /** @param {() => void} write statements whose names may be used again beside them */
  scope(write) {
    this.#nest({ text: BLOCK }, [write]);
  }

  /**
   * @param {string} condition '' always holds
   * @param {() => void} first
   */
  branch(condition, first, second = () => {}) {
    if (condition) this.#nest({ text: `if (${condition})` }, [first, second]);
    else first();
  }

  /**
   * @param {string | number} count '' if only a `break` ends it
   * @param {(iteration: string) => void} body
   * @param {LoopNote} [loop]
   */
  loop(count, body, loop = { most: Number(count) || Infinity }, i = this.fresh('i')) {
    const text = `for (let ${i} = 0; ${count === '' ? '' : `${i} < ${count}`}; ${i}++)`;
    this.#nest({ text, loop }, [() => body(i)]);
  }

  /** What the effects rest on. */
  #needed() {
    /** @type {Map<unknown, Statement[]>} by the name that they define, or the loop that they leave */
    const dependents = new Map();
    for (const statement of this.#all) {
      let loop = statement.leaves ? statement.parent : undefined;
      while (loop && !loop.loop) loop = loop.parent;
      const key = loop ?? statement.defines;
      if (key && !dependents.get(key)?.push(statement)) dependents.set(key, [statement]);
    }
    const needed = new Set(this.#all.filter(({ isEffect }) => isEffect));
    /** @type {Set<string>} */
    const names = new Set();
    for (const statement of needed) {
      if (statement.parent) needed.add(statement.parent);
      const used = (statement.text.match(NAME) ?? []).filter((name) => !names.has(name));
      for (const name of used) names.add(name);
      for (const key of [statement, ...used]) {
        for (const other of dependents.get(key) ?? []) needed.add(other);
      }
    }
    return { needed, names };
  }

  /** The statements that are needed, the names in them, and about how much work they are. */
  finish() {
    const { needed, names } = this.#needed();
    const work = { cost: 0, isCostly: false, hasLoops: false, repeatsLoops: false };
    /** @type {(list: Statement[], indent: string, times: number) => string} */
    const print = (list, indent, times) => {
      let text = '';
      for (const statement of list) {
        if (!needed.has(statement)) continue;
        const { bodies, loop } = statement;
        const isCostly = COSTLY.test(statement.text);
        work.isCostly ||= isCostly;
        work.hasLoops ||= Boolean(loop);
        work.repeatsLoops ||= Boolean(loop?.isRepeated && loop.most > SHORT_LOOP);
        if (!bodies) {
          work.cost += times * (isCostly ? COSTLY_WEIGHT : FREE.test(statement.text) ? 0 : 1);
          text += `${indent}${statement.text}\n`;
        } else if (!statement.text) {
          text += print(bodies[0], indent, times);
        } else {
          const inner = times * Math.min(loop?.most ?? 1, COSTLY_WEIGHT);
          const [first, second] = bodies.map((body) => print(body, `${indent}  `, inner));
          const otherwise = second ? ` else {\n${second}${indent}}` : '';
          const head = statement.text === BLOCK ? '' : `${statement.text} `;
          text += `${indent}${head}{\n${first}${indent}}${otherwise}\n`;
        }
      }
      return text;
    };
    return { text: print([this.root], '  ', 1), names, ...work };
  }
}
