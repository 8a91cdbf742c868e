// Reads the variables that a function closes over. An inspector session within the process shows
// them as [[Scopes]]. It opens no port, and does not enable the debugger, so no code is slowed down.

import { createRequire } from 'node:module';

const GROUP = 'breakeven';

/** @typedef {import('../../core/platform.js').ClosureScope} ClosureScope */

/** @type {((fn: Function) => ClosureScope[]) | null | undefined} */
let reader;

function connect() {
  const require = createRequire(process.execPath);
  const session = new (require('node:inspector').Session)();
  session.connect();
  /** @type {(method: string, params: object) => any} within one thread, answers come at once */
  const ask = (method, params) => {
    let answer;
    session.post(
      `Runtime.${method}`,
      params,
      (/** @type {unknown} */ _, /** @type {unknown} */ result) => (answer = result),
    );
    return answer;
  };

  // The protocol speaks of objects by their ids. This one carries real objects in and out.
  /** @type {{ held?: any }} */
  const box = {};
  const main = require('node:vm').runInThisContext('globalThis');
  main[Symbol.for(GROUP)] = box;
  const boxed = ask('evaluate', { expression: `globalThis[Symbol.for('${GROUP}')]` });
  delete main[Symbol.for(GROUP)];
  const { objectId } = boxed.result;

  return (/** @type {Function} */ fn) => {
    try {
      box.held = fn;
      const functionDeclaration = 'function () { return this.held; }';
      const { result } = ask('callFunctionOn', {
        objectId,
        functionDeclaration,
        objectGroup: GROUP,
      });
      const { internalProperties } = ask('getProperties', {
        objectId: result.objectId,
        ownProperties: true,
      });
      const { value } = internalProperties.find(
        (/** @type {any} */ { name }) => name === '[[Scopes]]',
      );
      ask('callFunctionOn', {
        objectId,
        functionDeclaration: 'function (scopes) { this.held = scopes; }',
        arguments: [{ objectId: value.objectId }],
      });
      return Array.from(box.held, ({ description, object }) => ({ description, object }));
    } finally {
      box.held = undefined;
      ask('releaseObjectGroup', { objectGroup: GROUP });
    }
  };
}

/**
 * @param {Function} fn
 * @returns {ClosureScope[] | undefined} none where there is no such inspector, as in Bun
 */
export function readClosure(fn) {
  try {
    if (reader === undefined) {
      reader = null;
      reader = connect();
    }
    return reader?.(fn);
  } catch {
    return undefined;
  }
}
