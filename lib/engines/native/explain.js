// Has the core compile a launch under observation, and sorts what it saw by routine.

import { oneOf } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { sectionsOf } from './remarks.js';

/**
 * @typedef {{ topic: string, buffer: number, number: number }} Remark
 * @typedef {{ name: string, loops: number, f32: number, f64: number, ir: string | null }} Pass
 * @typedef {{ threads: number[], tile: number[], lanes: number, laneAxis: number, cycles: number }}
 *   Region
 */

/**
 * A routine of the CPU's code, or all that comes before the first.
 * @typedef {object} Part
 * @property {string} name
 * @property {number} index of its region
 * @property {number} phase
 * @property {Pass[]} passes
 * @property {Remark[]} remarks
 * @property {Region} [region]
 * @property {string} [code]
 */

/**
 * @typedef {object} Report
 * @property {string} target
 * @property {boolean} isCpu
 * @property {number} vectorBytes
 * @property {Part[]} parts
 * @property {{ threads: number[], cells: number[], size: number[] }[]} workgroups of each phase on a
 *   GPU. A size is 0 where the code does not know it.
 * @property {string} [refusal]
 */

/** @type {Record<string, string | undefined>} where a backend and its target differ in name */
const BACKEND_TARGETS = { gl: 'glsl' };
const BYTES_PER_LINE = 16;

/**
 * @param {import('./addon.js').Addon} addon
 * @param {import('../engine.js').Subject} subject
 * @param {import('../engine.js').Question} question
 */
export function explain(addon, subject, { target: wanted = 'simd', ir = '', code }) {
  const { names, host = names[0] } = addon.listTargets();
  const target = wanted === 'simd' ? host : (BACKEND_TARGETS[wanted] ?? wanted);
  if (!names.includes(target)) {
    const choices = oneOf(['js', ...names]);
    throw createError('ERR_SETTING', `target must be ${choices}, not '${wanted}'`);
  }
  const facts = subject.facts.map((fact, i) =>
    subject.general && (i >= 3 || fact > 1) ? NaN : fact,
  );
  const report = read(JSON.parse(addon.explain(subject.words, facts, target, ir, code)));
  if (ir) return listIr(report, ir);
  return code ? listCode(report) : sectionsOf(report, subject);
}

/**
 * @param {import('./addon.js').Addon} addon
 * @param {Uint32Array} words
 * @param {Float64Array} facts
 */
export function laneAxis(addon, words, facts) {
  const { host } = addon.listTargets();
  const report = host ? read(JSON.parse(addon.explain(words, facts, host, '', false))) : undefined;
  return report?.parts.find(({ name }) => name === 'main')?.region?.laneAxis;
}

/**
 * @param {[string, ...any[]][]} events as src/compiler/explain.h describes them
 * @returns {Report}
 */
function read([[, target, vectorBytes], ...events]) {
  /** @type {Part} */
  let part = { name: '', index: 0, phase: 0, passes: [], remarks: [] };
  /** @type {Report} */
  const report = { target, isCpu: vectorBytes > 0, vectorBytes, parts: [part], workgroups: [] };
  for (const [kind, ...fields] of events) {
    if (kind === 'routine') {
      const [name, index, phase] = fields;
      report.parts.push((part = { name, index, phase, passes: [], remarks: [] }));
    } else if (kind === 'pass') {
      const [name, loops, f32, f64, ir] = fields;
      part.passes.push({ name, loops, f32, f64, ir });
    } else if (kind === 'remark') {
      const [topic, buffer, number] = fields;
      part.remarks.push({ topic, buffer, number });
    } else if (kind === 'region') {
      const [threads, tile, lanes, laneAxis, cycles] = fields;
      part.region = { threads, tile, lanes, laneAxis, cycles };
    }
    if (kind === 'workgroup') {
      const [threads, cells, size] = fields;
      report.workgroups.push({ threads, cells, size });
    }
    if (kind === 'code') part.code = part.code ? `${part.code}\n${fields[0]}` : fields[0];
    if (kind === 'refusal') report.refusal = fields[0];
  }
  return report;
}

/** @param {Part} part */
const labelOf = ({ name, index, phase }) =>
  name ? `, ${name} routine of region ${index}${phase ? ` in phase ${phase}` : ''}` : '';

/**
 * @param {Report} report
 * @param {string} wanted
 */
function listIr({ target, parts }, wanted) {
  const listings = parts.flatMap((part) =>
    part.passes.flatMap(({ name, ir }) => (ir ? `# after ${name}${labelOf(part)}\n${ir}` : [])),
  );
  if (listings.length > 0) return listings.join('\n');
  const names = [...new Set(parts.flatMap(({ passes }) => passes.map(({ name }) => name)))];
  throw createError('ERR_SETTING', `On ${target}, ir must be ${oneOf(names)}, not '${wanted}'`);
}

/**
 * Machine code is written as `llvm-mc --disassemble` reads it.
 * @param {Report} report
 */
function listCode({ target, isCpu, parts, refusal }) {
  if (refusal) throw createError('ERR_UNSUPPORTED', `There is no ${target} shader: ${refusal}`);
  if (!isCpu) return String(parts[0].code);
  const rows = new RegExp(`(..){1,${BYTES_PER_LINE}}`, 'g');
  const listings = parts.flatMap((part) => {
    const lines = part.code?.match(rows)?.map((row) => row.replace(/../g, ' 0x$&').slice(1));
    return lines ? `# ${target}${labelOf(part)}\n${lines.join('\n')}\n` : [];
  });
  return listings.join('\n');
}
