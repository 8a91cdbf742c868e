// The functions and globals of some GLSL, as one JavaScript function that a kernel can call. The
// others are declared inside it. Each takes scalars, and returns a list: its result's parts, and then
// those of its `out` parameters.

import { typeOf } from './expressions.js';
import { write } from './statements.js';
import { GlslError, VOID, fits, fromJavaScript, partsAs, toJavaScript } from './types.js';
import { Writer, braced } from './writer.js';

/** @typedef {import('./types.js').Tree} Tree */
/** @typedef {import('./types.js').Type} Type */
/** @typedef {import('./types.js').Value} Value */

/**
 * @typedef {object} Callee
 * @property {string} name
 * @property {Type} result
 * @property {{ name?: string, type: Type, isOut: boolean }[]} parameters
 * @property {Tree} body
 * @property {string} [id] its name in JavaScript, once it has been called
 */

export class Unit extends Writer {
  /** @type {Callee[]} the latest first, so that it wins */
  #callees = [];
  /** @type {{ callee: Callee, outs: Value[] }[]} those that are being written */
  #open = [];
  /** @type {string[]} */
  #definitions = [];

  /** @param {Tree[]} program */
  constructor(program) {
    super();
    for (const node of program) {
      if (node.type === 'function') this.#callees.unshift(this.#describe(node));
      else if (node.type !== 'preprocessor') write(this, node);
    }
  }

  /**
   * @param {string} name
   * @returns {string}
   */
  print(name) {
    const callee = this.#callees.findLast((each) => each.name === name);
    if (!callee) throw new GlslError(`The GLSL has no function named ${name}`);
    const names = callee.parameters.map(() => this.newName('v'));
    const args = callee.parameters.map(({ type }, i) =>
      this.variable(type, fromJavaScript(type, names[i])),
    );
    const { type, parts } = /** @type {Value} */ (this.call(name, args));
    if (type !== VOID) this.lines.push(`return ${toJavaScript(type, [...parts])};`);
    return `function (${names.join(', ')}) ${braced([...this.#definitions, ...this.lines])}`;
  }

  /**
   * @param {string} name
   * @param {Value[]} args
   * @returns {Value | undefined} nothing if no function of the GLSL's own takes these
   */
  call(name, args) {
    /** @param {(from: Type, to: Type) => boolean} suits */
    const find = (suits) =>
      this.#callees.find(
        ({ name: own, parameters }) =>
          own === name &&
          parameters.length === args.length &&
          parameters.every(({ type }, i) => suits(args[i].type, type)),
      );
    const callee = find((from, to) => from.name === to.name) ?? find(fits);
    if (!callee) return undefined;
    if (this.#open.some((open) => open.callee === callee))
      throw new GlslError(`${name} calls itself`);
    const id = callee.id ?? this.#define(callee);
    const list = this.newName('c');
    this.lines.push(`const ${list} = ${id}(${args.flatMap(({ parts }) => parts).join(', ')});`);
    let at = 0;
    /** @param {Type} type */
    const take = (type) => ({
      type,
      parts: type.scalars.map((scalar) =>
        scalar === 'bool' ? `Boolean(${list}[${at++}])` : `${list}[${at++}]`,
      ),
    });
    const result = take(callee.result);
    callee.parameters.forEach(({ type, isOut }, i) => isOut && this.assign(args[i], take(type)));
    return result;
  }

  /** @param {Value} [value] */
  writeReturn(value = { type: VOID, parts: [] }) {
    const { callee, outs } = this.#open[this.#open.length - 1];
    const parts = [...partsAs(value, callee.result), ...outs.flatMap((out) => out.parts)];
    this.lines.push(`return [${parts.join(', ') || 0}];`);
  }

  /** @type {(node: Tree) => Callee} */
  #describe({ prototype: { header, parameters = [] }, body }) {
    /** @param {Tree} parameter */
    const describe = ({ qualifier = [], specifier, identifier, quantifier }) => ({
      name: identifier?.identifier,
      type: typeOf(this, specifier, quantifier),
      isOut: qualifier.some((/** @type {Tree} */ { token }) => token.endsWith('out')),
    });
    return {
      name: header.name.identifier,
      result: typeOf(this, header.returnType.specifier),
      parameters: /** @type {Tree[]} */ (parameters)
        .map(describe)
        .filter(({ type }) => type !== VOID),
      body,
    };
  }

  /** @param {Callee} callee */
  #define(callee) {
    const callers = this.scopes;
    const names = callee.parameters.map(({ type }) => type.scalars.map(() => this.newName('c')));
    this.scopes = [callers[0]];
    const [lines] = this.apart(() => {
      const variables = callee.parameters.map(({ name = '', type }, i) => {
        const variable = this.variable(type, names[i]);
        this.define(name, variable);
        return variable;
      });
      this.#open.push({ callee, outs: variables.filter((_, i) => callee.parameters[i].isOut) });
      write(this, callee.body);
      this.writeReturn({ type: callee.result, parts: this.variable(callee.result).parts });
      this.#open.pop();
    });
    this.scopes = callers;
    callee.id = this.newName('f');
    this.#definitions.push(`function ${callee.id}(${names.flat().join(', ')}) ${braced(lines)}`);
    return callee.id;
  }
}
