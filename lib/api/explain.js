// `explain()`: what became of a kernel or a plan, in words or as the code itself. It compiles afresh
// from what calls leave behind anyway, so nothing is recorded for it.
// docs/reference/explain.md has examples.

import { counted, describe } from '../core/describe.js';
import { ARRAY_TYPES } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { formatCount, printable } from '../core/format.js';
import { platform } from '../core/platform.js';
import { Vocabulary } from '../core/spelling.js';
import { jsSource } from '../engines/js/index.js';
import { launchesOf } from '../engines/script.js';
import { memberName, nodesIn } from '../frontend/transpiled/tree.js';
import { encode } from '../ir/index.js';
import { checkSettingsObject } from './settings.js';

/** @typedef {import('../engines/engine.js').Section} Section */
/** @typedef {import('../engines/engine.js').Subject} Subject */
/** @typedef {import('../engines/engine.js').Run} Run */
/** @typedef {import('../frontend/index.js').CompiledKernel} CompiledKernel */
/** @typedef {import('./call/build.js').Build} Build */
/** @typedef {import('../engines/script.js').ScriptLaunch} ScriptLaunch */
/** @typedef {import('../engines/engine.js').Question} Question */

const OPTIONS = ['target', 'ir', 'code'];
const WIDTH = 100;
const HEADING_WIDTH = 12;
const INEXACT = /^(a?(sin|cos|tan)h?|atan2|exp|expm1|log|log2|log10|log1p|pow|cbrt)$/;

/**
 * @param {import('./kernel.js').Kernel} kernel
 * @param {unknown} [options]
 */
export function explainKernel(kernel, options) {
  const { args, ...question } = readOptions(options, [...OPTIONS, 'args']);
  const { call, numbers } = chooseCall(kernel, args);
  const { build, size } = call;
  const run = !args && call === kernel.lastCall ? kernel.lastRun : null;
  const title = `${printable(build.name)}: ${describeThreads(size)}`;
  if (call.isEmpty) return `${title}, so there is nothing to compile.`;

  /** @returns {Subject} */
  const subject = () => {
    const { compiled, fixedParams } = call.native;
    const params = compiled.params.map((source, i) =>
      source.from === 'argument' ? numbers[source.index] : fixedParams[i],
    );
    const lengths = call.native.lengths();
    const facts = [...size, ...lengths, ...params.map((value, i) => known(compiled, i, value))];
    const buffers = lengths.map((length, i) => bufferOf(build, compiled, i, length));
    return subjectOf(encode(compiled.program), facts, buffers, [build]);
  };
  const answer = ask(question, run, kernel.session, subject, () => call.js.compiled);
  if (typeof answer === 'string') return answer;
  return render(title, [...placement(run), ['Arithmetic', [build.whyArithmetic()]], ...answer]);
}

/**
 * @param {object} plan
 * @param {import('./session.js').Session} plan.session
 * @param {import('../engines/script.js').Player} plan.player
 * @param {(target: 'js' | 'native') => import('../engines/script.js').Script} plan.scriptFor
 * @param {Run | null} plan.run
 * @param {unknown} [options]
 */
export function explainPlan({ session, player, scriptFor, run }, options) {
  const question = readOptions(options, OPTIONS);
  const isJs = targetOf(question, run, session) === 'js';
  const recorded = launchesOf(scriptFor(isJs ? 'js' : 'native').steps);
  const fused = isJs ? undefined : player.fused?.();
  const parts = (fused ?? recorded).map((launch) => {
    const members = 'compiled' in launch ? [launch] : membersOf(launch.name, recorded);
    const size = 'compiled' in launch ? launch.size : [...launch.facts.subarray(0, 3)];
    const subject = () => ({
      ...('compiled' in launch ? recordedSubject(launch) : fusedSubject(launch, members, recorded)),
      general: launch.general,
    });
    const answer = ask(question, run, session, subject, () => members[0].compiled);
    const title = `${printable(launch.name)}: ${describeThreads(size)}`;
    if (typeof answer === 'string') return `${commentMark(answer)} ${title}\n${answer}`;
    const arithmetic = new Set(members.map(({ build }) => build.whyArithmetic()));
    return render(title, [['Arithmetic', [...arithmetic]], ...answer]);
  });
  if (question.ir || question.code) return parts.join('\n');
  const title = `A plan of ${counted(recorded.length, 'kernel call')}`;
  const summary = render(title, [...placement(run), ['Fusion', [fusion(recorded, fused)]]]);
  return [summary, ...new Set(parts)].join('\n\n');
}

/**
 * @param {unknown} given
 * @param {string[]} names
 * @returns {Question & { args?: unknown[] }}
 */
function readOptions(given, names) {
  const options = checkSettingsObject(given, 'explain');
  new Vocabulary('explain', names).check(options);
  const { target, ir = false, code = false, args } = options;
  /** @type {(name: string, wanted: string, value: unknown) => never} */
  const refuse = (name, wanted, value) => {
    throw createError('ERR_SETTING', `${name} must be ${wanted}, not ${describe(value)}`);
  };
  if (target !== undefined && typeof target !== 'string') refuse('target', 'a name', target);
  if (typeof ir !== 'string' && typeof ir !== 'boolean') refuse('ir', "true or a pass's name", ir);
  if (typeof code !== 'boolean') refuse('code', 'true or false', code);
  if (args !== undefined && !Array.isArray(args)) refuse('args', 'a list of arguments', args);
  if (ir && code) throw createError('ERR_SETTING', 'Ask explain for ir or for code, not both');
  return { target, ir: ir === true ? 'all' : ir || undefined, code, args };
}

/**
 * The call to explain, with the arguments that are numbers as far as they are known.
 * @param {import('./kernel.js').Kernel} kernel
 * @param {unknown[]} [args]
 */
function chooseCall(kernel, args) {
  const { required, parameters } = kernel.currentBuild().parsed;
  const latest = kernel.lastPrepared;
  if (!args && latest) {
    // A warm call on js is not prepared again.
    const call = kernel.lastCall?.build === latest.build ? kernel.lastCall : latest;
    return { call, numbers: call.runs > 0 ? (call.ranOn ? call.native : call.js).numbers() : [] };
  }
  if (!args && required > 0) {
    throw createError(
      'ERR_ARGUMENT',
      "A kernel's code depends on its arguments. Call it first, or give them as in " +
        `explain({ args: [${parameters.join(', ')}] })`,
    );
  }
  const { call, values } = kernel.open(args ?? []);
  return { call, numbers: values.map(({ data }) => (typeof data === 'number' ? data : undefined)) };
}

/**
 * @param {Question} question
 * @param {Run | null} run
 * @param {import('./session.js').Session} session
 * @returns {string | undefined} a target, or a backend that stands for its own. None is the CPU
 */
function targetOf({ target, ir }, run, session) {
  if (target !== undefined) return target;
  const backend = run?.backend ?? (session.context() ? session.context()?.device?.backend : 'js');
  return backend === 'js' && ir ? undefined : backend;
}

/**
 * @param {Question} question
 * @param {Run | null} run
 * @param {import('./session.js').Session} session
 * @param {() => Subject} subject
 * @param {() => CompiledKernel} forJs
 * @returns {Section[] | string} words, or the listing that was asked for
 */
function ask(question, run, session, subject, forJs) {
  const target = targetOf(question, run, session);
  if (target === 'js' && question.ir) {
    throw createError('ERR_SETTING', "The target 'js' has no passes: ask for its code");
  }
  if (target === 'js') {
    const words = 'One JavaScript function computes a cell at a time, on one thread.';
    return question.code ? jsSource(forJs()) : [['Code', [words]]];
  }
  const { engine } = platform;
  if (engine.explain) return engine.explain(subject(), { ...question, target });
  if (question.target === undefined && !question.ir && !question.code) {
    const onWasm = 'WebAssembly computes four cells at a time, in the lanes of its vectors.';
    const onGpu = 'A shader computes the cells, compiled for these sizes.';
    return [['Code', [target?.startsWith('web') ? onGpu : onWasm]]];
  }
  throw createError(
    'ERR_NO_BACKEND',
    "Only the target 'js' can be explained without the addon, which is not loaded here",
  );
}

/**
 * A parameter as a fact. Only whole ones are compiled in.
 * @param {CompiledKernel} compiled
 * @param {number} i
 * @param {number} [value]
 */
const known = ({ program }, i, value) =>
  value === undefined || program.params[i] !== 'i32' ? NaN : value | 0;

/**
 * @param {Build} build
 * @param {CompiledKernel} compiled
 * @param {number} i
 * @param {number} length
 * @returns {Subject['buffers'][number]}
 */
function bufferOf(build, compiled, i, length) {
  return {
    name: nameOf(build, compiled.buffers[i], compiled.paths),
    bytes: length * elementBytes(compiled, i),
  };
}

/** @type {(compiled: CompiledKernel, i: number) => number} */
const elementBytes = ({ program }, i) => ARRAY_TYPES[program.buffers[i].element].BYTES_PER_ELEMENT;

/**
 * @param {Build} build
 * @param {CompiledKernel['buffers'][number]} source
 * @param {string[]} [paths]
 */
function nameOf({ parsed, keys }, source, paths) {
  if (source.from === 'argument') {
    const path = paths?.[source.index] ?? `${source.index}`;
    return `\`${printable(path.replace(/^\d+/, (at) => parsed.parameters[Number(at)]))}\``;
  }
  if (source.from === 'constant') return `\`this.constants.${printable(source.name)}\``;
  if (source.from === 'table') return 'an array literal';
  return source.index > 0 ? `the result \`${keys?.[source.index - 1]}\`` : 'the result';
}

/**
 * @param {Uint32Array} words
 * @param {ArrayLike<number>} facts
 * @param {Subject['buffers']} buffers
 * @param {Build[]} builds
 * @returns {Subject}
 */
function subjectOf(words, facts, buffers, builds) {
  const functions = builds.flatMap(({ parsed, signature: { functions = [], mapped = [] } }) => [
    parsed,
    ...[...functions, ...mapped].map((added) => added.parsed),
  ]);
  const math = functions
    .flatMap(({ node }) => nodesIn(node))
    .flatMap((node) => (node.object?.name === 'Math' && memberName(node)) || [])
    .filter((name) => INEXACT.test(name));
  return {
    words,
    facts: Float64Array.from(facts),
    buffers,
    math: [...new Set(math)],
    isDouble: builds.some(({ arithmetic }) => arithmetic === 'double'),
    checksBounds: builds.some(({ signature }) => signature.checkBounds),
  };
}

/** @param {ScriptLaunch} launch */
function recordedSubject({ build, compiled, size, views, params }) {
  const lengths = views.map(({ byteLength }, i) => byteLength / elementBytes(compiled, i));
  const numbers = params.map(({ register, value }, i) =>
    known(compiled, i, register < 0 ? value : undefined),
  );
  const buffers = lengths.map((length, i) => bufferOf(build, compiled, i, length));
  return subjectOf(encode(compiled.program), [...size, ...lengths, ...numbers], buffers, [build]);
}

/**
 * The recorded launches that a fused one is named after. A long name is cut short.
 * @param {string} name
 * @param {ScriptLaunch[]} recorded
 */
function membersOf(name, recorded) {
  const named = recorded.filter((launch) => ` + ${name} + `.includes(` + ${launch.name} + `));
  return named.length > 0 ? named : recorded;
}

/**
 * @param {import('../engines/script.js').FusedLaunch} launch
 * @param {ScriptLaunch[]} members
 * @param {ScriptLaunch[]} recorded
 */
function fusedSubject({ words, facts, buffers: numbers }, members, recorded) {
  const uses = [...members, ...recorded].flatMap(({ build, compiled, views }) =>
    views.map(({ buffer }, i) => ({ buffer, build, compiled, i })),
  );
  const buffers = Array.from(numbers, (number, at) => {
    const own = uses.filter(({ buffer }) => buffer === number);
    // A result that some kernel reads is better known by its name there.
    const { build, compiled, i } =
      own.find((use) => use.compiled.buffers[use.i].from !== 'output') ?? own[0];
    return bufferOf(build, compiled, i, facts[3 + at]);
  });
  const builds = members.map(({ build }) => build);
  return subjectOf(words, facts, buffers, builds);
}

/**
 * @param {ScriptLaunch[]} recorded
 * @param {import('../engines/script.js').FusedLaunch[]} [fused]
 */
function fusion(recorded, fused) {
  if (!fused) return 'Nothing is fused: a plan that runs on js never is.';
  const saved = recorded.length - fused.length;
  const done = saved
    ? `They run as ${fused.length} ${fused.length === 1 ? 'launch' : 'launches'}. Within one, ` +
      'values pass from kernel to kernel in registers.'
    : 'Nothing is fused.';
  return fused.length < 2
    ? done
    : `${done} A kernel joins the one before it when both have as many threads, it reads only ` +
        "its own cell of that one's result, at most one has a loop, and neither scatters or " +
        'checks bounds.';
}

/** @type {(run: Run | null) => Section[]} */
const placement = (run) => (run ? [['Placement', [run.reason]]] : []);

/** @param {number[]} size */
function describeThreads(size) {
  const axes = size.slice(0, Math.max(1, size.findLastIndex((count) => count !== 1) + 1));
  return `${axes.map(formatCount).join(' x ')} ${String(axes) === '1' ? 'thread' : 'threads'}`;
}

/** @param {string} listing */
const commentMark = (listing) => (listing.startsWith('# ') ? '#' : '//');

/**
 * Each section's sentences, set as a paragraph beside its heading.
 * @param {string} title
 * @param {Section[]} sections
 * @param {boolean} [joins] whether sections with one heading become one
 */
export function render(title, sections, joins = true) {
  /** @type {Map<string, string[]>} */
  const merged = new Map();
  for (const [heading, sentences] of sections) {
    if (sentences.length > 0) merged.set(heading, [...(merged.get(heading) ?? []), ...sentences]);
  }
  const lines = [title];
  for (const [heading, sentences] of joins ? merged : sections) {
    let line = `  ${heading}`.padEnd(HEADING_WIDTH + 1);
    for (const word of sentences.join(' ').split(' ')) {
      if (line.length + word.length >= WIDTH) {
        lines.push(line);
        line = ' '.repeat(HEADING_WIDTH + 1);
      }
      line += ` ${word}`;
    }
    lines.push(line);
  }
  return lines.join('\n');
}
