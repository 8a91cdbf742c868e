// What to do about a name that a kernel cannot see, which depends on what it is and how it is used.

import { isMangled, isMinified } from '../transpiled/names.js';

/** Globals that a page's own variables cannot be told from, or that only some platforms have. */
const HOST_GLOBALS = new Set(
  (
    'alert crypto document exports fetch global location module navigator process queueMicrotask ' +
    'require requestAnimationFrame self setInterval setTimeout structuredClone window'
  ).split(' '),
);

const UNSEEN = 'A kernel cannot see variables outside it.';

/** @param {string} name */
const isGlobal = (name) =>
  HOST_GLOBALS.has(name) || Object.getOwnPropertyDescriptor(globalThis, name)?.enumerable === false;

/**
 * @param {import('acorn').Identifier} identifier
 * @param {import('../types.js').ParsedFunction} parsed the source that it stands in
 * @param {boolean} isAssigned
 */
export function adviceFor({ name, start, end }, parsed, isAssigned) {
  if (isAssigned) {
    return `${UNSEEN} Declare it inside, with let ${name}, and return what the caller should have.`;
  }
  if (name === 'console') {
    return "A compiled kernel cannot print. To debug it, use new GPU({ mode: 'dev' }), which runs the function itself.";
  }
  if (name === 'Date' || name === 'performance') {
    return 'A kernel has no clock. Read the time outside it, and pass the number.';
  }
  if (isGlobal(name)) {
    return `${name} is not part of the kernel language. Do that work outside the kernel, and pass the numbers that it gives.`;
  }
  const { source, offset } = parsed;
  if (/\bnew\s+$/.test(source.slice(Math.max(start - offset - 9, 0), start - offset))) {
    return 'A kernel has no classes. Use a plain object, such as { x: 1, y: 2 }.';
  }
  const [, path, call] = /^((?:\??\.[\w$]+)*)(\)?\()?/.exec(source.slice(end - offset)) ?? [];
  const last =
    path
      .replace(/\.(length|call|apply)$/, '')
      .split('.')
      .at(-1) || name;
  const whole = name + path.replace(/\.(length|call|apply)$/, '');
  if (call) {
    const add = `${UNSEEN} Give the function in its settings: ${scopeFor(last, whole)}.`;
    return isMinified(parsed) && isMangled(last)
      ? `${add} If it is a transpiler's helper that a minifier has renamed, build for ES2018 or later.`
      : add;
  }
  return `${UNSEEN} Give it in the kernel's settings: ${scopeFor(name, name)}.`;
}

/** @type {(key: string, value: string) => string} */
const scopeFor = (key, value) => `{ scope: { ${key === value ? key : `${key}: ${value}`} } }`;
