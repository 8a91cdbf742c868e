// Makes a kernel store the results of some of its loops, so that its gradient need not run them again.

import { analyse } from './analyse.js';
import { sumsLikeBlas } from './narrowing.js';
import { If, Node, Phi, Result } from './node.js';
import { findSums } from './sums.js';
import { findUsers, nodesOf } from './uses.js';

/**
 * @param {import('./graph.js').Graph} graph analysed
 * @param {import('../types.js').Signature} signature
 * @param {Node} cell the thread's own
 * @param {import('../types.js').OutputInfo[]} outputs gets one for each result
 */
export function keepResults(graph, signature, cell, outputs) {
  const { kept = [], double, reproducible } = signature;
  const results = nodesOf(graph.root).filter((node) => node instanceof Result);
  const users = findUsers(graph.root);
  const sums = reproducible ? [] : findSums(users).values();
  const narrow = sumsLikeBlas(sums, users, ({ imm }) => outputs[imm].element === 'float32');
  for (const result of kept.map((position) => results[position])) {
    /** @type {Node} */
    let value = result;
    for (let { block } = result; block?.owner instanceof If; { block } = block.owner) {
      const sides = [value, graph.constant(0)];
      const [first, second] = block === block.owner.arms[0] ? sides : sides.reverse();
      graph.block = block.owner.block ?? graph.root;
      value = graph.append(new Phi(block.owner, first, second));
    }
    graph.block = graph.root;
    graph.append(new Node('store', [cell, value], outputs.length));
    outputs.push({
      element: double && !narrow.has(result.carried) ? 'float64' : 'float32',
      vector: 1,
    });
  }
  analyse(graph, signature);
}
