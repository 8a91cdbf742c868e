// The text by which a generated entry takes objects apart, as arguments/parts.js did for its call.
// It turns the arguments `g0`, `g1`... and the scope into the parts `a0`, `a1`...

import { isPosition, stepsOf, tagged } from '../../frontend/paths.js';
import { unless } from './guards.js';

/** @typedef {import('../arguments/values.js').ArgumentForm} ArgumentForm */

/**
 * Lists of objects and BigInts are copied at each call, which is the general path's job.
 * @param {ArgumentForm} form
 */
export const canTakeApart = ({ path = '' }) => !/[[(]/.test(path.replace(tagged('empty'), ''));

/**
 * @param {ArgumentForm[]} forms
 * @param {import('../call/parameters.js').Parameters} parameters
 * @returns {{ names: string[], checks: string[] }} the entry's own parameters, and what follows them
 */
export function printParts(forms, parameters) {
  const { scope } = parameters;
  const checks = scope.hasHelpers ? [unless('this.build.parameters.scope.keepsHelpers()')] : [];
  if (forms[0]?.path === undefined) return { names: forms.map((_, i) => `a${i}`), checks };
  /** @type {string[]} */
  const names = [];
  /** @type {Map<string, string>} by path */
  const variables = new Map();
  /** @type {Map<string, string>} likewise, those that hold objects */
  const objects = new Map();

  /** @type {(steps: string[]) => string} */
  const variableAt = (steps) => {
    const [path, last] = [steps.join('.'), steps[steps.length - 1]];
    if (variables.has(path)) return String(variables.get(path));
    if (steps.length === 1 && isPosition(last)) return (names[Number(last)] = `g${last}`);
    const owner =
      steps.length > 1 ? objectAt(steps.slice(0, -1)) : 'this.build.parameters.scope.object';
    const variable = `m${variables.size}`;
    variables.set(path, variable);
    checks.push(`const ${variable} = ${owner}[${JSON.stringify(last)}];`);
    return variable;
  };
  /** @param {string[]} steps */
  const objectAt = (steps) => {
    const [path, variable] = [steps.join('.'), variableAt(steps)];
    const isObject = `typeof ${variable} === 'object' && ${variable} !== null`;
    const isNoList = `!Array.isArray(${variable}) && !ArrayBuffer.isView(${variable})`;
    if (!objects.has(path)) checks.push(unless(`${isObject} && ${isNoList}`));
    objects.set(path, variable);
    return variable;
  };

  forms.forEach(({ path = '' }, i) => {
    const steps = stepsOf(path);
    const isEmpty = steps.at(-1) === tagged('empty');
    if (isEmpty) objectAt(steps.slice(0, -1));
    checks.push(`const a${i} = ${isEmpty ? false : variableAt(steps)};`);
  });
  for (const [path, variable] of objects) {
    const absent = parameters.memberNames.filter((name) => !variables.has(`${path}.${name}`));
    checks.push(
      ...absent.map((name) => unless(`${variable}[${JSON.stringify(name)}] === undefined`)),
    );
  }
  // A getter may have changed the kernel.
  return { names, checks: [...checks, unless('!this.build.isReleased')] };
}
