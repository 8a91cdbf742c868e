// Kernels as JSON. People store this, so a change to it needs a new version and a way to read the old.

import { guessOrder, isTypeName, typesInOrder } from '../api/arguments/declared.js';
import { collectFunctions, describeFunction } from '../api/call/functions.js';
import { Input } from '../api/input.js';
import { DEFAULTS, KERNEL_SETTINGS, SETTING_NAMES, checkSetting } from '../api/settings.js';
import { copyOf } from '../api/texture.js';
import { textOf } from '../core/describe.js';
import { ARRAY_TYPES } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { parse } from '../frontend/index.js';
import { IGNORED_NAMES, checkIgnored } from './settings.js';

/** @typedef {import('../api/kernel.js').Kernel} Kernel */
/** @typedef {import('../frontend/index.js').ElementType} ElementType */
/** @typedef {{ type: ElementType, size: number[], values: (number | string)[], booleans?: boolean }} StoredArray */

const FORMAT = 'breakeven-kernel';
const VERSION = 1;

/** More might not fit in a string. */
const MOST_STORED = 20e6;

/**
 * JSON has no NaN, infinities or negative zero, so those are text.
 * @param {number} value
 */
export function storeNumber(value) {
  if (Object.is(value, -0)) return '-0';
  return Number.isFinite(value) ? value : String(value);
}

/**
 * The elements of the constants that are arrays, by name, as JSON can hold them.
 * @param {import('../api/call/build.js').Build} build
 * @param {boolean} [asRead] gives a picture's bytes as a kernel reads them
 */
export function storeArrays(build, asRead) {
  let total = 0;
  for (const { shape } of build.arrays.values()) total += shape.length;
  if (total > MOST_STORED) {
    const message = `The constants are past the limit of ${MOST_STORED} elements for text. Pass them as arguments.`;
    throw createError('ERR_LIMIT', message);
  }
  return [...build.arrays.keys()].map((name) => {
    const { shape, data, booleans } = build.constant(name);
    const scale = asRead && shape.kind.normalized ? 255 : 1;
    const values = Array.from(copyOf(data, shape), (item) => storeNumber(item / scale));
    return { name, shape, values, booleans };
  });
}

/** @param {Kernel} kernel */
export function kernelToJSON(kernel) {
  const settings = kernel.withBuild((build) => storeSettings(kernel.settings, build));
  const json = { format: FORMAT, version: VERSION, source: kernel.source, settings };
  try {
    return JSON.parse(JSON.stringify(json));
  } catch (cause) {
    throw createError('ERR_SETTING', `A setting cannot be stored as JSON: ${cause}`, { cause });
  }
}

/**
 * @param {import('../api/settings.js').Settings} settings
 * @param {import('../api/call/build.js').Build} build
 */
function storeSettings(settings, build) {
  /** @type {Record<string, unknown>} */
  const stored = {};
  for (const name of SETTING_NAMES) {
    const isLive = name === 'canvas' || name === 'scope';
    if (!isLive && settings[name] !== DEFAULTS[name]) stored[name] = settings[name];
  }
  // The build has settled every function's name, and has put the native ones last.
  stored.functions = build.signature.functions?.map(({ parsed, ...details }) => ({
    ...details,
    source: parsed.source,
  }));
  // Keys would be read back by the older, looser rule.
  if (settings.argumentTypes)
    stored.argumentTypes = typesInOrder(settings.argumentTypes, build.parsed);
  stored.nativeFunctions = stored.injectedNative = undefined;
  stored.subKernels = settings.subKernels?.map((sub) => ({ ...sub, source: String(sub.source) }));

  const constantTypes = Object.entries(settings.constantTypes ?? {});
  /** @type {[string, unknown][]} */
  const constants = Object.entries(build.signature.constants ?? {}).map(([name, value]) => [
    name,
    typeof value === 'number' ? storeNumber(value) : value,
  ]);
  for (const { name, shape, values, booleans } of storeArrays(build, true)) {
    const { element, rank, vector, normalized } = shape.kind;
    const [width = 1, ...outer] = shape.size;
    if (vector > 1) constantTypes.push([name, `Array${rank > 0 ? `${rank}D` : ''}(${vector})`]);
    const size = [width * vector, ...outer];
    const type = normalized ? 'float32' : element;
    constants.push([name, { type, size, values, booleans: booleans === 'all' || undefined }]);
  }
  return {
    ...stored,
    constants: Object.fromEntries(constants),
    constantTypes: Object.fromEntries(constantTypes),
  };
}

/**
 * @param {object} json
 * @returns {{ source: string, settings: Record<string, unknown> }}
 */
export function kernelFromJSON(json) {
  const { format, version, source, settings } = /** @type {Record<string, unknown>} */ (json);
  if (format !== FORMAT) {
    const advice =
      'functionNodes' in json
        ? "gpu.js's JSON holds no source: make the kernel from its function again"
        : 'pass a function, its text, or what kernel.toJSON() gave';
    throw createError('ERR_FORMAT', `This object is not a stored kernel: ${advice}`);
  }
  if (version !== VERSION) {
    const message = `The stored kernel has version ${textOf(version)}, and this release reads ${VERSION}`;
    throw createError('ERR_FORMAT', message);
  }
  if (typeof source !== 'string') throw damaged('source');
  const parsed = load('source', () => parse(source));
  if (typeof settings !== 'object' || !settings || Array.isArray(settings))
    throw damaged('settings');
  const stored = withoutStrays(settings, parsed);
  for (const name of SETTING_NAMES) {
    const value = stored[name];
    if (typeof DEFAULTS[name] === 'boolean' && typeof (value ?? false) !== 'boolean')
      throw damaged(name);
    load(name, () => checkSetting(name, value));
  }
  load('functions', () =>
    collectFunctions(parsed, {
      ...DEFAULTS,
      functions: stored.functions ?? [],
      subKernels: stored.subKernels,
    }),
  );
  const constants = Object.entries(stored.constants ?? {}).map(([name, value]) => [
    name,
    load(`constants.${name}`, () => loadConstant(value)),
  ]);
  return { source, settings: { ...stored, constants: Object.fromEntries(constants) } };
}

/**
 * Settings were once stored unchecked. What meant nothing then is dropped, and is no fault now.
 * @param {object} settings
 * @param {import('../frontend/index.js').ParsedFunction} parsed
 */
function withoutStrays(settings, parsed) {
  const known = Object.entries(settings).filter(([name, value]) => {
    const isTactic = name === 'tactic';
    if (!IGNORED_NAMES.includes(name) && !isTactic) return KERNEL_SETTINGS.known.has(name);
    try {
      return (isTactic ? checkSetting(name, value) : checkIgnored(name, value)) !== null;
    } catch {
      return false;
    }
  });
  const stored = Object.fromEntries(known);
  /** @type {(name: string, tidy: (value: any) => unknown) => void} */
  const change = (name, tidy) => {
    if (typeof stored[name] === 'object' && stored[name])
      stored[name] = load(name, () => tidy(stored[name]));
  };
  change('argumentTypes', (types) => knownTypes(types, parsed));
  change('constantTypes', (types) =>
    Object.fromEntries(Object.entries(types).filter(([, type]) => isTypeName(type))),
  );
  change('functions', (functions) =>
    functions.map((/** @type {unknown} */ entry) => {
      const { name, source, argumentTypes, returnType } = describeFunction(entry);
      const types = argumentTypes && knownTypes(argumentTypes, parse(source));
      return { name, source, argumentTypes: types, returnType: knownType(returnType) };
    }),
  );
  change('subKernels', (subKernels) =>
    subKernels.map(
      (/** @type {import('../api/settings.js').SubKernel} */ { name, source, property }) => ({
        name,
        source,
        property,
      }),
    ),
  );
  return /** @type {import('../api/settings.js').Settings} */ (stored);
}

/** @param {unknown} type */
const knownType = (type) => (isTypeName(type) ? type : undefined);

/**
 * @param {import('../api/settings.js').DeclaredTypes} types
 * @param {import('../frontend/index.js').ParsedFunction} parsed
 */
const knownTypes = (types, { parameters }) => guessOrder(types, parameters).map(knownType);

/**
 * @param {string} field
 * @param {unknown} [cause]
 */
function damaged(field, cause) {
  const message = `The stored kernel's ${field} is missing or damaged: store it again with toJSON()`;
  return createError('ERR_FORMAT', message, cause ? { cause } : {});
}

/**
 * @template Value
 * @param {string} field
 * @param {() => Value} read throws anything, or gives undefined, if the field is damaged
 */
function load(field, read) {
  let value, cause;
  try {
    value = read();
  } catch (error) {
    cause = error;
  }
  if (value === undefined) throw damaged(field, cause);
  return value;
}

/** @param {unknown} value */
function loadNumber(value) {
  if (typeof value === 'number') return value;
  return typeof value === 'string' && /^(NaN|-?Infinity|-0)$/.test(value)
    ? Number(value)
    : undefined;
}

/** @param {unknown} value */
function loadConstant(value) {
  if (typeof value === 'boolean') return value;
  if (typeof value !== 'object') return loadNumber(value);
  const { type, size, values, booleans } = /** @type {StoredArray} */ (value);
  const numbers = values.map(loadNumber);
  const flat = new ARRAY_TYPES[type](numbers.length);
  flat.set(/** @type {number[]} */ (numbers));
  const rounds = type === 'float32' || type === 'float64';
  const fits = numbers.every((item, i) => (rounds ? item !== undefined : item === flat[i]));
  if (!fits) return undefined;
  if (!booleans) return new Input(flat, size, type);
  return new Input(/** @type {never[]} */ (numbers.map(Boolean)), size);
}
