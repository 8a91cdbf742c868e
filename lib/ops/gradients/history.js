// A function's steps as the reverse sweep needs them: in one list, and with a copy of whatever a
// later step overwrites. Copies that turn out not to be needed leave the plan as dead steps.

import { Handle, spanOf } from '../../api/plan/handle.js';
import { createError } from '../../core/errors.js';

/** @typedef {import('../../api/plan/recorder.js').LaunchStep} LaunchStep */
/** @typedef {import('../../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../support/define.js').OpCall} OpCall */

/**
 * A launch, or all those of an op that has a rule of its own.
 * @typedef {object} Event
 * @property {LaunchStep[]} steps
 * @property {OpCall} [op]
 * @property {unknown[]} args
 * @property {Handle[]} results
 * @property {unknown[]} savedArgs the same values, which last
 * @property {Handle[]} savedResults
 */

export const MOST_LAUNCHES = 50_000;

/**
 * Writes each `repeat` out.
 * @param {Recorder} plan
 * @param {import('../../api/plan/recorder.js').Step[]} steps
 * @param {Map<unknown, number>} indices of the repeats around them
 * @param {LaunchStep[]} launches
 */
function unroll(plan, steps, indices = new Map(), launches = []) {
  /** @type {Map<unknown, object>} each iteration has calls of its own */
  const ops = new Map();
  for (const step of steps) {
    if (step.kind !== 'repeat') {
      const calls = step.ops?.map((op) => ops.get(op) ?? Object(ops.set(op, { ...op }).get(op)));
      for (const { region } of step.outputs) if (!region.block.open) region.block = plan.block;
      const args = step.args.map((arg) => indices.get(arg) ?? arg);
      const routine = { ...step.routine, draws: indices.size ? {} : (step.routine.draws ?? {}) };
      if (launches.push({ ...step, args, routine, ops: calls }) <= MOST_LAUNCHES) continue;
      const message = `valueAndGrad is past the limit of ${MOST_LAUNCHES} launches. Put the loop in a kernel.`;
      throw createError('ERR_LIMIT', message);
    }
    const count = indices.get(step.count) ?? step.count;
    if (typeof count !== 'number') {
      throw createError(
        'ERR_UNSUPPORTED',
        'A repeat whose count is an input cannot be differentiated',
      );
    }
    for (let i = 0; i < count; i++)
      unroll(plan, step.block.steps, new Map(indices).set(step.index, i), launches);
  }
  return launches;
}

/**
 * Records the steps again.
 * @param {Recorder} plan
 * @param {import('../../api/plan/recorder.js').Step[]} steps which have been taken out of it
 * @param {(op: OpCall) => boolean} hasRule
 */
export function replay(plan, steps, hasRule) {
  /** @type {Event[]} */
  const events = [];
  for (const step of unroll(plan, steps)) {
    const op = /** @type {OpCall[] | undefined} */ (step.ops)?.find(hasRule);
    if (op && events.at(-1)?.op === op) events.at(-1)?.steps.push(step);
    else {
      const results = !op
        ? step.outputs
        : op.result instanceof Handle
          ? [op.result]
          : Object.values(op.result);
      const args = op ? Object.values(op.arrays) : step.args;
      events.push({ steps: [step], op, args, results, savedArgs: [], savedResults: [] });
    }
  }

  /** @type {Map<object, { start: number, end: number, time: number }[]>} */
  const writes = new Map();
  events.forEach((event, time) => {
    for (const span of event.steps.flatMap(({ outputs }) => outputs.map(spanOf))) {
      if (!writes.get(span.region)?.push({ ...span, time }))
        writes.set(span.region, [{ ...span, time }]);
    }
  });
  /** @type {<Value>(value: Value, from: number) => Value | Handle} */
  const saved = (value, from) => {
    if (!(value instanceof Handle)) return value;
    const { region, start, end } = spanOf(value);
    const last = writes.get(region)?.findLast((write) => write.start < end && start < write.end);
    return last && last.time >= from ? plan.copy(plan.temporary(value.shape), value) : value;
  };
  events.forEach((event, time) => {
    event.savedArgs = event.args.map((arg) => saved(arg, time));
    plan.block.steps.push(...event.steps);
    if (event.op) event.savedResults = event.results.map((result) => saved(result, time + 1));
  });
  return events;
}
