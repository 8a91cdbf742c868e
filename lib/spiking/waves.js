import { refuse } from './fields.js';

/** @typedef {import('./model.js').Connection} Connection */
/** @typedef {import('./model.js').Unit} Unit */

/**
 * Puts units in order: each wave has the nodes that can be computed, then the populations.
 * @param {Map<Unit, Connection[]>} incoming
 */
export function wavesOf(incoming) {
  /** @type {Map<Unit, Unit[]>} */
  const followers = new Map([...incoming.keys()].map((unit) => [unit, []]));
  /** @type {Map<Unit, number>} */
  const waiting = new Map();
  for (const [unit, connections] of incoming) {
    const unfiltered = connections.filter(({ filter }) => !filter);
    for (const { from } of unfiltered) followers.get(from)?.push(unit);
    waiting.set(unit, unfiltered.length);
  }
  /** @param {Unit} unit */
  const freedBy = (unit) => {
    waiting.delete(unit);
    return (followers.get(unit) ?? []).filter((follower) => {
      waiting.set(follower, Number(waiting.get(follower)) - 1);
      return waiting.get(follower) === 0;
    });
  };

  const waves = [];
  let ready = [...waiting.keys()].filter((unit) => waiting.get(unit) === 0);
  while (ready.length > 0) {
    for (const unit of ready)
      if (unit.kind === 'node') for (const next of freedBy(unit)) ready.push(next);
    const populations = ready.filter((unit) => unit.kind === 'population');
    waves.push({ nodes: ready.filter((unit) => unit.kind === 'node'), populations });
    ready = populations.flatMap(freedBy);
  }
  if (waiting.size > 0) {
    const { path } = connectionInLoop(incoming, waiting);
    refuse(`${path}.tau`, 'is null in a loop of connections, of which one must have a filter');
  }
  return waves;
}

/**
 * @param {Map<Unit, Connection[]>} incoming
 * @param {Map<Unit, number>} stuck
 */
function connectionInLoop(incoming, stuck) {
  const seen = new Set();
  for (let [unit] = stuck.keys(); ;) {
    const back = incoming.get(unit)?.find(({ filter, from }) => !filter && stuck.has(from));
    const connection = /** @type {Connection} */ (back);
    if (seen.has(connection)) return connection;
    seen.add(connection);
    unit = connection.from;
  }
}
