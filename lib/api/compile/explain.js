// What became of each loop of a compiled function, in words.

import { createError } from '../../core/errors.js';
import { formatCount, printable } from '../../core/format.js';
import { platform } from '../../core/platform.js';
import { Obstacle, lineOf } from '../../frontend/loops/index.js';
import { excerpt } from '../../frontend/messages.js';
import { encode } from '../../ir/index.js';
import { render } from '../explain.js';
import { TOO_SMALL, UNPAID } from './loop.js';

/** @typedef {import('../../engines/engine.js').Section} Section */
/** @typedef {import('../../frontend/loops/index.js').Candidate} Candidate */
/** @typedef {import('../../frontend/loops/index.js').Schedule} Schedule */
/** @typedef {import('./loop.js').CompiledLoop} CompiledLoop */

/**
 * An obstacle as a clause.
 * @param {Obstacle} obstacle
 * @param {Candidate} [loop] that it belongs to, where that has to be said
 */
export function because({ reason, place }, loop) {
  const clause = place
    ? `${reason} (line ${lineOf(place)}${place.parsed.name && loop && place.parsed !== loop.parsed ? ` of ${place.parsed.name}` : ''})`
    : reason;
  return loop ? `of the loop on line ${lineOf(loop)}: ${clause}` : clause;
}

/**
 * @param {Obstacle} obstacle
 * @param {Candidate} [loop]
 */
export function strictError({ reason, place }, loop) {
  const { parsed, start } = place ?? loop ?? {};
  const subject = loop ? `The loop on line ${lineOf(loop)}` : 'The function';
  const where = parsed ? `. That is${excerpt(parsed.source, Number(start) - parsed.offset)}` : '';
  return createError(
    'ERR_UNSUPPORTED',
    `${subject} would run as JavaScript, because ${reason}${where}`,
  );
}

/**
 * @param {import('./function.js').CompiledFunction} compiled
 * @param {Set<unknown>} [told] the functions that have been explained
 * @returns {string}
 */
export function explainFunction(compiled, told = new Set()) {
  told.add(compiled);
  const outline = compiled.outline();
  const { loops } = compiled;
  const whole = outline instanceof Obstacle ? outline : compiled.obstacle;
  const run = compiled.usualRun();
  /** @type {Map<CompiledLoop, string>} */
  const verdicts = new Map();
  for (const loop of loops) {
    if (verdicts.has(loop)) continue;
    const own = whole && !loop.candidate.obstacle;
    if (own) verdicts.set(loop, 'serial, as the function runs as it is.');
    else judge(loop, loops, verdicts);
  }
  const placement =
    run?.reason ?? (whole ? `It runs as JavaScript, because ${because(whole)}.` : '');
  /** @type {Section[]} */
  const sections = [
    ...(placement ? [/** @type {Section} */ (['Placement', [placement]])] : []),
    ...loops.map(
      (loop) =>
        /** @type {Section} */ ([
          `Line ${lineOf(loop.candidate)}`,
          [`${headOf(loop.candidate)}: ${verdicts.get(loop)}`],
        ]),
    ),
  ];
  const title = `${printable(compiled.name)}: ${loops.length} ${loops.length === 1 ? 'loop' : 'loops'}`;
  const helpers = [...compiled.helpers.values()].filter(
    (helper) => helper.latest && !told.has(helper),
  );
  return [
    render(title, sections, false),
    ...helpers.map((helper) => explainFunction(helper, told)),
  ].join('\n\n');
}

/**
 * A few words that tell a loop from others on its line.
 * @param {Candidate} candidate
 */
function headOf({ node, method }) {
  if (method) return `\`${method}\``;
  const head = node.init ?? node.left;
  const { name } = head?.declarations?.[0].id ?? head?.left ?? head ?? {};
  const keyword = node.type.startsWith('For') ? 'for' : node.type.startsWith('Do') ? 'do' : 'while';
  return `\`${keyword}${name ? ` ${printable(name)}` : ''}\``;
}

/**
 * Gives a verdict on a loop and, if it was compiled, on those within it.
 * @param {CompiledLoop} loop
 * @param {CompiledLoop[]} loops
 * @param {Map<CompiledLoop, string>} verdicts
 */
function judge(loop, loops, verdicts) {
  const isSmall = loop.obstacle === TOO_SMALL || loop.obstacle === UNPAID;
  const { plan, obstacle } = isSmall ? loop.rehearse() : loop;
  if (obstacle || !plan) {
    const told = obstacle && because(obstacle);
    return void verdicts.set(
      loop,
      told ? `serial, because ${told}.` : 'no call has offered it yet.',
    );
  }
  const { schedule } = plan;
  const lanes = lanesOf(plan);
  for (const one of [loop, ...loop.inner.map((id) => loops[id])]) {
    const traced = schedule.survey.loops.find(({ site }) => site === one.candidate.node);
    const axis = schedule.axes.findIndex((chosen) => chosen.loop === traced);
    const why = traced && (schedule.ordered.get(traced) ?? schedule.survey.whyOrdered(traced));
    const isInnermost = !schedule.survey.loops.some(({ block }) => block === traced?.body);
    if (axis >= 0) {
      const isVectorised =
        schedule.survey.reductions.length > 0 ? Number(lanes) >= 0 : lanes === axis;
      verdicts.set(
        one,
        `parallel${isVectorised ? ' and vectorised' : ''}, with ${formatCount(schedule.axes[axis].count)} iterations.`,
      );
    } else if (traced && lanes === -1 && isInnermost) {
      verdicts.set(one, 'vectorised within each thread, if its iterations allow that.');
    } else {
      verdicts.set(one, `serial within each thread${why ? `, because ${why}` : ''}.`);
    }
  }
  const notes = notesOn(schedule);
  if (isSmall) notes.push(`So far it runs as JavaScript, because ${loop.obstacle?.reason}.`);
  verdicts.set(loop, [verdicts.get(loop), ...notes].join(' '));
}

/** @param {Schedule} schedule */
function notesOn({ survey, scattered, unproven }) {
  const { names } = survey.trace;
  const reduced = survey.reductions.flatMap(({ members }) =>
    members.map((node) => names.get(node) ?? 'the result'),
  );
  /** @param {string[]} labels */
  const list = (labels) => [...new Set(labels)].map(printable).join(', ');
  return [
    reduced.length > 0 && `It is a reduction of ${list(reduced)}.`,
    scattered.length > 0 &&
      `It scatters sums into ${list(scattered.map(({ array }) => array.label))}.`,
    unproven.length > 0 &&
      `What could not be proven on line ${list(unproven.flatMap(({ failure: { place } }) => (place ? String(lineOf(place)) : [])))} is checked as it runs.`,
  ].filter((note) => note !== false);
}

/**
 * The axis whose threads share a vector on this processor, or -1 where a loop's iterations do.
 * @param {NonNullable<CompiledLoop['plan']>} plan
 */
function lanesOf({ compiled, facts }) {
  if (!compiled || !facts) return undefined;
  const first = facts.length - compiled.params.length;
  const known = facts.map((fact, i) =>
    i < first || compiled.program.params[i - first] === 'i32' ? fact | 0 : NaN,
  );
  return platform.engine.laneAxis?.(encode(compiled.program), Float64Array.from(known));
}
