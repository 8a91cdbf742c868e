// Keeps an element in a variable while a loop updates it, as in `c[i * n + j] += ...` over k. That
// makes it a sum like any other, which the core can tile.

import { isProduct } from '../../graph/narrowing.js';
import { Access, Carried, Node, Result, resolve } from '../../graph/node.js';
import { nodesOf } from '../../graph/uses.js';
import { convert } from '../../trace/arrays.js';
import {
  bare,
  hoist,
  insertAfter,
  insertBefore,
  isCounted,
  isSame,
  isWithin,
  loopsOf,
  remove,
} from './surgery.js';

/** @param {import('./survey.js').Survey} survey whose loops are now all within one thread */
export function promoteElements(survey) {
  const { graph, written, signature } = survey.trace;
  /** @type {Map<Node, boolean>} the stores that it has made, and whether each ends a sum of products */
  const made = new Map();
  for (const loop of loopsOf(graph.root).toReversed()) {
    hoist(graph, loop);
    for (const array of isCounted(loop) ? written : []) {
      const [load, store, more] = survey.accessesOf(array, nodesOf(loop.body));
      if (load?.op !== 'reload' || store?.op !== 'store' || more) continue;
      const [index, value] = store.args.map(resolve);
      const isUpdate = load.block === loop.body && store.block === loop.body;
      if (!isUpdate || isWithin(index, loop) || !isSame(index, load.args[0])) continue;

      const { element } = array.kind;
      const { op, args } = bare(value);
      const addsProduct = op === 'add' && bare(args[0]) === load && isProduct(args[1]);
      const isLikeBlas =
        made.get(store) ?? (element === 'float32' && addsProduct && !signature.reproducible);
      const first = insertBefore(graph, loop, () => graph.append(new Access(array, index)));
      const carried = new Carried(loop, first, false);
      carried.args[1] = isLikeBlas
        ? value
        : insertBefore(graph, store, () => convert({ graph }, value, element));
      loop.carried.push(carried);
      load.replacement = carried;
      [load, store].forEach(remove);
      insertAfter(graph, loop, () => {
        const last = graph.append(new Result(carried));
        made.set(graph.append(new Node('store', [index, last], array.output)), isLikeBlas);
      });
    }
  }

  // A thread that only loads what was there before the launch may be run twice, as tiles that overlap are.
  for (const array of written) {
    const [load, store, more] = survey.accessesOf(array, nodesOf(graph.root));
    if (more || !made.has(store) || store.block !== graph.root) continue;
    Object.assign(load, { op: 'load', array: { ...array, output: undefined } });
  }
}
