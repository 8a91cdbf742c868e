// Random expressions whose value is exact on every backend, so results compare with no tolerance.
//
// A whole expression knows how many bits it may need, and stays within what the language promises.
// A float knows its bits on both sides of the point, and stays within float32's 24.

const WIDEST = 49;
const FLOAT_DIGITS = 23;
const EDGES = [
  0,
  1,
  2,
  3,
  -1,
  7,
  31,
  32,
  255,
  -128,
  65535,
  2 ** 24 + 1,
  2 ** 31 - 1,
  -(2 ** 31),
  2 ** 32 - 1,
  1664525,
];
const DIVISORS = [
  2,
  3,
  7,
  16,
  -5,
  1000,
  65536,
  1000003,
  2 ** 31 - 1,
  2 ** 32 - 5,
  2 ** 32,
  2 ** 33 + 5,
];
const ROUNDINGS = ['floor', 'ceil', 'trunc'];

const number = (value) => (value < 0 ? `(${value})` : String(value));
const bitsOf = (value) => Math.ceil(Math.log2(Math.abs(value) + 1));

/** `odd` marks a whole value that may be NaN or infinite. */
export const whole = (text, bits, odd = false) => ({ text, bits, odd });
export const float = (text, bits, fraction) => ({ text, bits, fraction });

export class Expressions {
  /** What is in scope: `{ kind: 'whole' | 'float' | 'bool' | 'array' | 'function', text, ... }` */
  names = [];

  constructor(dialect) {
    this.dialect = dialect;
  }

  named(kind) {
    return this.names.filter((name) => name.kind === kind);
  }

  /** Any whole value, cut down to `bits` if it could need more or be odd. */
  whole(depth, bits = WIDEST, allowOdd = bits === WIDEST) {
    const value = this.#anyWhole(depth);
    if (value.bits <= bits && (allowOdd || !value.odd)) return value;
    const { c } = this;
    const { text } = value;
    if (bits >= 32) return whole(c.pick([`(${text} | 0)`, `(${text} >>> 0)`, `(~~${text})`]), 32);
    const most = 2 ** Math.min(bits, c.between(2, 12)) - 1;
    const finite = value.odd ? `(${text} | 0)` : text;
    const forms = [
      `(${text} & ${most})`,
      `(${finite} % ${most})`,
      `Math.min(Math.max(${value.bits > 30 ? `(${text} | 0)` : finite}, ${-most >> 2}), ${most})`,
    ];
    return whole(c.pick(forms), bitsOf(most));
  }

  #anyWhole(depth) {
    const { c } = this;
    const leaf = () => c.pick(this.named('whole'));
    const literal = (value = c.pick(EDGES)) => whole(number(value), bitsOf(value));
    if (depth <= 0) return c.run(leaf, leaf, () => literal(c.below(9)), leaf, literal);
    const next = (bits) => this.whole(depth - 1, bits, true);
    const both = (a, b, text, bits) => whole(text, bits, a.odd || b.odd);
    const divisor = () => (c.oneIn(2) ? next() : literal(c.pick(DIVISORS)));
    const sum = () => {
      const [a, b] = [next(WIDEST - 1), next(WIDEST - 1)];
      return both(
        a,
        b,
        `(${a.text} ${c.pick(['+', '-'])} ${b.text})`,
        Math.max(a.bits, b.bits) + 1,
      );
    };
    return c.run(
      leaf,
      sum,
      sum,
      () => {
        const a = next(33);
        const b = next(WIDEST - a.bits);
        return both(a, b, `(${a.text} * ${b.text})`, a.bits + b.bits);
      },
      () =>
        whole(`(${next().text} ${c.pick(['&', '|', '^', '<<', '>>', '>>>'])} ${next().text})`, 32),
      () => {
        const [a, b] = [next(), divisor()];
        return whole(`(${a.text} % ${b.text})`, b.odd ? a.bits : Math.min(a.bits, b.bits), true);
      },
      () => {
        const a = next();
        return whole(`Math.${c.pick(ROUNDINGS)}(${a.text} / ${divisor().text})`, a.bits, true);
      },
      () => {
        const [a, b] = [next(), next()];
        return both(
          a,
          b,
          `Math.${c.pick(['min', 'max'])}(${a.text}, ${b.text})`,
          Math.max(a.bits, b.bits),
        );
      },
      () => {
        const a = next();
        return {
          ...a,
          text: `${c.pick(['Math.abs', 'Math.sign', '-'])}(${a.text})`.replace(/^-.*/, '($&)'),
        };
      },
      () => {
        const [test, a, b] = [this.bool(depth - 1), next(), next()];
        return both(a, b, `(${test} ? ${a.text} : ${b.text})`, Math.max(a.bits, b.bits));
      },
      () => this.#load('whole', depth),
      () => this.#load('whole', depth),
      () => {
        const a = this.float(depth - 1);
        return whole(`Math.${c.pick([...ROUNDINGS, 'round'])}(${a.text})`, a.bits + 1, true);
      },
      () =>
        c.run(
          () => whole(`(+${this.bool(depth - 1)})`, 1),
          () => whole(`Math.imul(${next().text}, ${next().text})`, 32),
          () => whole(`Math.clz32(${next().text})`, 6),
          () => whole(`((${next().text} / ${divisor().text}) | 0)`, 32),
          () => this.#call(depth) ?? leaf(),
        ),
    );
  }

  #call(depth) {
    const functions = this.named('function');
    if (functions.length === 0) return undefined;
    const args = [this.whole(depth - 1, 32).text, this.float(depth - 1, 8, 2).text];
    return whole(`${this.c.pick(functions).text}(${args.join(', ')})`, 32);
  }

  index(depth) {
    const { c } = this;
    return c.run(
      () => `x + ${number(c.between(0, 6) - 2)}`,
      () => this.whole(depth, 4).text,
      () => this.whole(depth, 8).text,
      () => `${this.whole(depth, 30).text} / ${c.pick([1, 2, 3])}`,
      () => this.float(depth).text,
      // A divisor of 0 makes it NaN or infinite.
      () =>
        `${this.#ratio(depth)} * ${c.pick([2, 3, 4])} + ${c.oneIn(2) ? 'x' : this.#ratio(depth)}`,
    );
  }

  #ratio(depth) {
    const [a, b] = [this.whole(depth - 1, 4).text, this.whole(depth - 1, 2).text];
    return this.c.pick([`(${a} % ${b})`, `Math.floor(${a} / ${b})`]);
  }

  #load(holds, depth) {
    const array = this.c.pick(this.named('array').filter((name) => name.holds === holds));
    const rows = array.rank === 2 ? [this.whole(depth - 1, 3).text] : [];
    // The sign makes a number of what is absent.
    const text = `(+${this.dialect.read(array.text, ...rows, this.index(depth - 1))})`;
    return holds === 'whole' ? whole(text, array.bits) : float(text, 8, 2);
  }

  /** Any float, cut down to so many bits before and after the point. */
  float(depth, bits = 16, fraction = 6) {
    let value = this.#anyFloat(depth);
    if (value.fraction > fraction) {
      const scale = 2 ** fraction;
      const rounding = this.c.pick(['floor', 'round']);
      value = float(
        `(Math.${rounding}(${value.text} * ${scale}) / ${scale})`,
        value.bits + 1,
        fraction,
      );
    }
    if (value.bits <= bits) return value;
    const most = this.c.pick([2 ** bits, 2 ** bits - 3, 5]);
    const forms = [`(${value.text} % ${most})`, `Math.max(Math.min(${value.text}, ${most}), -3)`];
    return float(this.c.pick(forms), bits, value.fraction);
  }

  #anyFloat(depth) {
    const { c } = this;
    const leaf = () => c.pick(this.named('float'));
    if (depth <= 0) return c.run(leaf, leaf, () => float(number(c.between(0, 40) / 4 - 5), 3, 2));
    const next = (...limits) => this.float(depth - 1, ...limits);
    const pair = (write, carry) => {
      const [a, b] = [next(), next()];
      return float(
        write(a.text, b.text),
        Math.max(a.bits, b.bits) + carry,
        Math.max(a.fraction, b.fraction),
      );
    };
    return c.run(
      leaf,
      () => pair((a, b) => `(${a} ${c.pick(['+', '-'])} ${b})`, 1),
      () => {
        const a = next(8, 3);
        const b = next(FLOAT_DIGITS - 6 - a.bits, 3);
        return float(`(${a.text} * ${b.text})`, a.bits + b.bits, a.fraction + b.fraction);
      },
      () => pair((a, b) => `Math.${c.pick(['min', 'max'])}(${a}, ${b})`, 0),
      () => pair((a, b) => `(${this.bool(depth - 1)} ? ${a} : ${b})`, 0),
      () => pair((a, b) => `(${a} ${c.pick(['%', '||', '&&'])} ${b})`, 0),
      () => this.#load('float', depth),
      () => this.#load('float', depth),
      () => {
        const a = this.whole(depth - 1, 10);
        const forms = [
          `(${a.text} * 0.5)`,
          `(${a.text} / 2)`,
          `Math.sqrt(${a.text} ** 2)`,
          `((${a.text} * 7) / 7)`,
        ];
        return float(c.pick(forms), a.bits, 1);
      },
      () => {
        const a = next();
        return {
          ...a,
          text: c.pick([`(-${a.text})`, `Math.abs(${a.text})`, `Math.sign(${a.text})`]),
        };
      },
    );
  }

  bool(depth) {
    const { c } = this;
    const leaf = () => c.pick(this.named('bool')).text;
    const operator = () => c.pick(['<', '<=', '>', '>=', '===', '!==']);
    const compareWholes = (bits) => () =>
      `(${this.whole(depth - 1, bits).text} ${operator()} ${this.whole(depth - 1, bits).text})`;
    const options = [
      leaf,
      compareWholes(),
      compareWholes(3),
      () => `(x % ${c.between(2, 5)} ${operator()} 1)`,
    ];
    if (depth <= 0) return c.run(...options);
    return c.run(
      ...options,
      () => `(${this.float(depth - 1).text} ${operator()} ${this.float(depth - 1).text})`,
      () => `(${this.bool(depth - 1)} ${c.pick(['&&', '||', '!=='])} ${this.bool(depth - 1)})`,
      () =>
        `!${c.run(
          () => this.bool(depth - 1),
          () => this.whole(depth - 1).text,
        )}`,
    );
  }
}
