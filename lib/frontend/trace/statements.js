// A jump sets its target's flag. The flag then becomes an exit from the loop, or a guard around what
// the jump skips.

import { isArray, lengthOf, readElement } from './arrays.js';
import { equal } from './equality.js';
import { closureOf, evaluate, evaluateCondition, perform, unsupported } from './expressions.js';
import { bind, declare } from './references.js';
import { Scope, boundBy } from './scope.js';
import { isGiven } from './values.js';

/** @typedef {import('acorn').AnyNode} AnyNode */
/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./tracer.js').Target} Target */
/** @typedef {import('./tracer.js').Tracer} Tracer */

/**
 * @param {Tracer} t
 * @param {import('acorn').Function['body']} body
 */
export function runBody(t, body) {
  if (body.type !== 'BlockStatement') return giveResult(t, body);
  withTarget(t, 'return', [], () => runBlock(t, body.body));
}

/**
 * @param {Tracer} t
 * @param {AnyNode} expression
 */
function giveResult(t, expression) {
  const value = evaluate(t, expression);
  const { result, finish } = t.frame;
  t.state.write(result, finish ? finish(value, expression) : value);
}

/**
 * @param {Tracer} t
 * @param {Target['kind']} kind
 * @param {string[]} labels
 * @param {() => void} run
 */
function withTarget(t, kind, labels, run) {
  const { targets } = t.frame;
  targets.push({ kind, labels, flag: t.state.slot(kind, t.graph.false, 'flag') });
  run();
  targets.pop();
}

/**
 * Whether any of these jumps is under way.
 * @param {Tracer} t
 * @param {Target[]} targets
 */
function jumping({ graph }, targets) {
  return targets.reduce(
    (any, { flag }) => graph.either(any, /** @type {Node} */ (flag.value)),
    graph.false,
  );
}

/**
 * Records that none of these jumps is under way here.
 * @param {Tracer} t
 * @param {Target[]} targets
 */
function clear({ graph, state }, targets) {
  for (const { flag } of targets) if (flag.value !== graph.false) state.write(flag, graph.false);
}

/**
 * The targets that can be reached by an exit from where tracing stands.
 * @param {Tracer} t
 */
function exitTargets({ frame: { loop }, graph }) {
  return loop?.body === graph.block ? loop.leaving : [];
}

/** @param {Tracer} t */
function takeExits(t) {
  const leaving = exitTargets(t);
  t.state.exit(jumping(t, leaving));
  clear(t, leaving);
}

/**
 * Runs the rest of a block, unless a jump skips it.
 * @param {Tracer} t
 * @param {() => void} rest
 */
function unlessJumping(t, rest) {
  const { targets } = t.frame;
  const pending = targets.filter(({ flag }) => flag.value !== t.graph.false);
  const skip = () => {
    if (pending.length === 1) t.state.write(pending[0].flag, t.graph.true);
  };
  t.state.branch(jumping(t, pending), skip, () => {
    clear(t, pending);
    rest();
  });
}

/**
 * @param {Tracer} t
 * @param {AnyNode[]} statements
 */
function runBlock(t, statements) {
  t.within(new Scope(t.scope), () => {
    declareFunctions(t, statements);
    runFrom(t, statements, 0);
  });
}

/**
 * @param {Tracer} t
 * @param {AnyNode[]} statements
 */
function declareFunctions(t, statements) {
  for (const node of statements) {
    if (node.type === 'FunctionDeclaration' && node.id) declare(t, node.id, closureOf(t, node));
  }
}

/**
 * @param {Tracer} t
 * @param {AnyNode[]} statements
 * @param {number} start
 */
function runFrom(t, statements, start) {
  for (let i = start; i < statements.length; i++) {
    takeExits(t);
    if (t.frame.targets.some(({ flag }) => flag.value !== t.graph.false)) {
      return unlessJumping(t, () => runFrom(t, statements, i));
    }
    const node = statements[i];
    if (node.type !== 'IfStatement') run(t, node);
    else if (runIf(t, node, () => runFrom(t, statements, i + 1))) return;
  }
}

/**
 * If the first arm always jumps, what follows the statement becomes part of its second arm.
 * @param {Tracer} t
 * @param {import('acorn').IfStatement} node
 * @param {() => void} [rest]
 * @returns {boolean} whether it has seen to `rest`
 */
function runIf(t, { test, consequent, alternate }, rest) {
  const condition = evaluateCondition(t, test);
  const exits = exitTargets(t);
  let takesRest = false;
  const first = () => {
    run(t, consequent);
    takesRest = t.frame.targets.some(
      (target) => target.flag.value === t.graph.true && !exits.includes(target),
    );
  };
  t.state.branch(condition, first, () => {
    if (alternate) run(t, alternate);
    if (takesRest) rest?.();
  });
  return takesRest;
}

/**
 * @param {Tracer} t
 * @param {AnyNode} node
 * @param {string[]} [labels]
 */
export function run(t, node, labels = []) {
  t.graph.spend();
  switch (node.type) {
    case 'ExpressionStatement':
      return perform(t, node.expression);
    case 'VariableDeclaration':
      return runDeclaration(t, node);
    case 'BlockStatement':
      return runBlock(t, node.body);
    case 'IfStatement':
      return void runIf(t, node);
    case 'ReturnStatement':
      if (node.argument) giveResult(t, node.argument);
      return t.state.write(t.frame.targets[0].flag, t.graph.true);
    case 'BreakStatement':
    case 'ContinueStatement':
      return runJump(t, node);
    case 'ForStatement':
    case 'WhileStatement':
    case 'DoWhileStatement':
      return t.within(new Scope(t.scope), () => runLoop(t, node, labels));
    case 'ForOfStatement':
      return runForOf(t, node, labels);
    case 'SwitchStatement':
      return runSwitch(t, node);
    case 'LabeledStatement': {
      const { name } = node.label;
      if (/^(For|While|DoWhile|Labeled)/.test(node.body.type)) {
        return run(t, node.body, [...labels, name]);
      }
      return withTarget(t, 'label', [...labels, name], () => run(t, node.body));
    }
    case 'ThrowStatement':
      if (t.isExact) return t.throws(node);
      throw unsupported(t, node);
    case 'FunctionDeclaration':
    case 'EmptyStatement':
    case 'DebuggerStatement':
      return;
    default:
      throw unsupported(t, node);
  }
}

/**
 * @param {Tracer} t
 * @param {import('acorn').VariableDeclaration} node
 */
function runDeclaration(t, { kind, declarations }) {
  for (const { id, init } of declarations) {
    // The names of a `var`, and those in the cases of a `switch`, are declared already.
    const isDeclared = kind === 'var' || boundBy(id).some(({ name }) => t.scope.slots.has(name));
    if (isDeclared && !init) continue;
    const binding = isDeclared ? 'assign' : kind === 'const' ? 'const' : 'let';
    bind(t, id, init ? evaluate(t, init) : undefined, binding);
  }
}

/**
 * @param {Tracer} t
 * @param {import('acorn').BreakStatement | import('acorn').ContinueStatement} node
 */
function runJump(t, { type, label }) {
  const isContinue = type === 'ContinueStatement';
  const target = t.frame.targets.findLast(({ kind, labels }) =>
    label
      ? labels.includes(label.name) && (kind === 'continue') === isContinue
      : kind === (isContinue ? 'continue' : 'break'),
  );
  t.state.write(/** @type {Target} */ (target).flag, t.graph.true);
}

/**
 * @param {Tracer} t
 * @param {AnyNode} site
 * @param {import('../graph/node.js').Loop['style']} style
 * @param {string[]} labels
 * @param {{ before: () => void, body: () => void, after: () => void }} parts of an iteration
 */
function repeat(t, site, style, labels, { before, body, after }) {
  const { frame } = t;
  const outer = frame.loop;
  t.state.loop(site, style, (block) =>
    withTarget(t, 'break', labels, () => {
      frame.loop = { body: block, leaving: [...frame.targets] };
      before();
      withTarget(t, 'continue', labels, body);
      takeExits(t);
      after();
    }),
  );
  frame.loop = outer;
}

/**
 * @param {Tracer} t
 * @param {AnyNode | null | undefined} test
 */
function exitUnless(t, test) {
  if (test?.type === 'LogicalExpression' && test.operator === '&&') {
    exitUnless(t, test.left);
    exitUnless(t, test.right);
  } else if (test) {
    t.state.exit(t.graph.not(evaluateCondition(t, test)));
  }
}

/**
 * @param {Tracer} t
 * @param {import('acorn').ForStatement | import('acorn').WhileStatement
 *   | import('acorn').DoWhileStatement} node
 * @param {string[]} labels
 */
function runLoop(t, node, labels) {
  const { init, update } = node.type === 'ForStatement' ? node : {};
  if (init?.type === 'VariableDeclaration') runDeclaration(t, init);
  else if (init) perform(t, init);
  const testsLast = node.type === 'DoWhileStatement';
  const iterations = () =>
    repeat(t, node, node.type === 'ForStatement' ? 'for' : 'while', labels, {
      before: () => exitUnless(t, testsLast ? undefined : node.test),
      body: () => run(t, node.body),
      after() {
        if (update) perform(t, update);
        if (testsLast) exitUnless(t, node.test);
      },
    });
  if (t.scope.isCaptured) t.within(copyOfHead(t), iterations);
  else iterations();
}

/**
 * The iterations of a `for` loop have variables of their own, so a function that was made in the first
 * part of its head does not see them change.
 * @param {Tracer} t
 */
function copyOfHead({ scope, state }) {
  const copy = new Scope(scope);
  for (const [name, slot] of scope.slots) {
    if (slot.role === 'variable') copy.slots.set(name, state.slot(slot.site, state.read(slot)));
  }
  return copy;
}

/**
 * @param {Tracer} t
 * @param {import('acorn').ForOfStatement} node
 * @param {string[]} labels
 */
function runForOf(t, node, labels) {
  const { graph, state } = t;
  const { left, right } = node;
  const array = evaluate(t, right);
  if (!isArray(array)) throw t.misuse(array, right, 'an array');
  if (isGiven(array)) array.iterate(right);
  const holder = state.slot(right, array, 'fixed');
  const length = lengthOf(t, array);
  const counter = state.slot(node, graph.constant(0));
  const index = () => /** @type {Node} */ (state.read(counter));
  const body = () => {
    const item = readElement(t, array, index(), right);
    if (left.type !== 'VariableDeclaration') bind(t, left, item, 'assign');
    else bind(t, left.declarations[0].id, item, left.kind === 'var' ? 'assign' : 'let');
    run(t, node.body);
  };
  repeat(t, node, 'internal', labels, {
    before: () => state.exit(graph.not(graph.op('lt', index(), length))),
    body: () => t.within(new Scope(t.scope), body),
    after: () => state.write(counter, graph.op('add', index(), graph.constant(1))),
  });
  holder.died = state.clock;
}

/**
 * @param {Tracer} t
 * @param {import('acorn').SwitchStatement} node
 */
function runSwitch(t, { discriminant, cases }) {
  const { graph, state, frame } = t;
  const subject = evaluate(t, discriminant);
  let matched = graph.false;
  const seen = new Set();
  const matches = cases.map(({ test }) => {
    if (!test) return undefined;
    const compare = () => equal(t, subject, evaluate(t, test), [discriminant, test], true);
    const isDistinct = test.type === 'Literal' && !seen.has(test.value) && !seen.has(undefined);
    seen.add(test.type === 'Literal' ? test.value : undefined);
    const match = isDistinct ? compare() : state.branch(matched, () => graph.false, compare);
    matched = graph.either(matched, /** @type {Node} */ (match));
    return /** @type {Node} */ (match);
  });

  const runCases = () => {
    let falling = graph.false;
    cases.forEach(({ consequent }, i) => {
      const enters = graph.either(falling, matches[i] ?? graph.not(matched));
      const runCase = () => {
        clear(t, frame.targets);
        runFrom(t, consequent, 0);
        return graph.not(jumping(t, frame.targets));
      };
      falling = /** @type {Node} */ (state.branch(enters, runCase, () => graph.false));
    });
  };
  t.within(new Scope(t.scope), () => {
    const statements = cases.flatMap(({ consequent }) => consequent);
    declareFunctions(t, statements);
    for (const node of statements) {
      if (node.type !== 'VariableDeclaration' || node.kind === 'var') continue;
      for (const name of node.declarations.flatMap(({ id }) => boundBy(id)))
        declare(t, name, undefined);
    }
    withTarget(t, 'break', [], runCases);
  });
}
