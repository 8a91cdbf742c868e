/**
 * @param {import('../ir/index.js').Program} program
 * @param {import('./index.js').Known} known
 * @returns {string}
 */
export function printProgram(program, known) {
  throw new Error(`Cannot yet print ${program} ${known}`);
}
