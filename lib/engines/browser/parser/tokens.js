// Reads JavaScript one token at a time. Only the parser can tell where a regular expression or a
// template starts, so it asks for those.

/**
 * @typedef {{ type: string, start: number, end: number, [field: string]: unknown }} Node
 * @typedef {object} Token
 * @property {string} kind 'name', 'number', 'string', 'mark' or 'end'
 * @property {string} text
 * @property {number} start
 * @property {number} end
 * @property {boolean} startsLine
 */

const SPACE = /(?:\s+|\/\/.*|\/\*[^]*?\*\/)*/y;
const LINE_BREAK = /[\n\r\u2028\u2029]/;
const ESCAPE = /\\(?:u\{(\w+)\}|u(\w{4})|x(\w\w)|([0-3][0-7]{0,2}|[4-7][0-7]?)|(\r\n|[^]))/g;
const TOKENS = Object.entries({
  name: /#?(?:[$_\p{IDS}]|\\u(?:\{\w+\})?)(?:[$\p{IDC}]|\u200c|\u200d|\\u(?:\{\w+\})?)*/uy,
  number: /0[box][\da-f_]+n?|\d[\d_]*n|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:e[+-]?\d[\d_]*)?/iy,
  string: /(["'])(?:\\\r\n|\\[^]|(?!\1)[^\\\n\r])*\1/y,
  mark: /\.\.\.|=>|\+\+|--|\?\.(?!\d)|[=!]==|(?:>>>|<<|>>|\*\*|&&|\|\||\?\?|[-+*/%&|^<>=!])=?|[^]/y,
});

/** @type {Record<string, string | undefined>} */
const ESCAPED = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** @param {string} text with backslash escapes */
export function cook(text) {
  return text.replace(ESCAPE, (_, point, unit, byte, octal, other) => {
    if (other) return ESCAPED[other] ?? (LINE_BREAK.test(other) ? '' : other);
    const code = octal ? parseInt(octal, 8) : parseInt(point ?? unit ?? byte, 16);
    return code <= 0x10ffff ? String.fromCodePoint(code) : '';
  });
}

export class Tokens {
  /** Where the token before the current one ended. */
  lastEnd = 0;

  /** @param {string} source */
  constructor(source) {
    this.source = source;
    this.token = this.scan(0);
  }

  /**
   * @param {RegExp} sticky
   * @param {number} position
   */
  match(sticky, position) {
    sticky.lastIndex = position;
    return sticky.exec(this.source);
  }

  /**
   * @param {number} position
   * @returns {Token} the first from there on
   */
  scan(position) {
    const space = this.match(SPACE, position)?.[0] ?? '';
    const start = position + space.length;
    const startsLine = LINE_BREAK.test(space);
    for (const [kind, pattern] of TOKENS) {
      const text = this.match(pattern, start)?.[0];
      if (text) return { kind, text, start, end: start + text.length, startsLine };
    }
    return { kind: 'end', text: '', start, end: start, startsLine };
  }

  /** Moves on, and gives the text of the token that it leaves. */
  next(from = this.token.end) {
    const { text } = this.token;
    this.lastEnd = from;
    this.token = this.scan(from);
    return text;
  }

  peek() {
    return this.scan(this.token.end);
  }

  /** @param {string[]} texts */
  is(...texts) {
    return texts.includes(this.token.text);
  }

  /** @param {string} text */
  eat(text) {
    return this.is(text) && Boolean(this.next());
  }

  /** @param {string} text */
  expect(text) {
    if (!this.eat(text)) throw this.error();
  }

  /** Whether a statement may end here. */
  get isAtEnd() {
    return this.token.startsLine || this.is(';', '}', '');
  }

  semicolon() {
    if (!this.eat(';') && !this.isAtEnd) throw this.error();
  }

  error(message = 'Unexpected token', pos = this.token.start) {
    return Object.assign(new SyntaxError(message), { pos });
  }

  /**
   * A node that ends with the token just read.
   * @param {string} type
   * @param {number} start
   * @param {object} [fields]
   * @returns {Node}
   */
  node(type, start, fields) {
    return { type, start, end: this.lastEnd, ...fields };
  }
}
