// Kernels as JSON. People store this, so a change to it needs a new version and a way to read the old.

import { ARRAY_TYPES, ELEMENT_TYPES } from '../api/elements.js';
import { Input } from '../api/input.js';
import { DEFAULTS, SETTING_NAMES } from '../api/settings.js';
import { copyOf } from '../api/texture.js';
import { createError } from '../errors.js';

/** @typedef {import('../api/kernel.js').Kernel} Kernel */
/** @typedef {import('../frontend/index.js').ElementType} ElementType */
/** @typedef {{ type: ElementType, size: number[], values: (number | string)[] }} StoredArray */

const FORMAT = 'breakeven-kernel';
const VERSION = 1;

/**
 * JSON has no NaN, infinities or negative zero, so those are text.
 * @param {number} value
 */
function storeNumber(value) {
  if (Object.is(value, -0)) return '-0';
  return Number.isFinite(value) ? value : String(value);
}

/** @param {Kernel} kernel */
export function kernelToJSON(kernel) {
  const settings = kernel.withBuild((build) => storeSettings(kernel.settings, build));
  const json = { format: FORMAT, version: VERSION, source: kernel.source, settings };
  return JSON.parse(JSON.stringify(json));
}

/**
 * @param {import('../api/settings.js').Settings} settings
 * @param {import('../api/build.js').Build} build
 */
function storeSettings(settings, build) {
  /** @type {Record<string, unknown>} */
  const stored = {};
  for (const name of SETTING_NAMES) {
    if (name !== 'canvas' && settings[name] !== DEFAULTS[name]) stored[name] = settings[name];
  }
  // The build has settled every function's name, and has put the native ones last.
  stored.functions = build.signature.functions?.map(({ parsed, ...details }) => ({
    ...details,
    source: parsed.source,
  }));
  stored.nativeFunctions = stored.injectedNative = undefined;
  stored.subKernels = settings.subKernels?.map((sub) => ({ ...sub, source: String(sub.source) }));

  const constantTypes = { ...settings.constantTypes };
  const constants = Object.entries(build.signature.constants ?? {}).map(([name, value]) => {
    if (typeof value === 'boolean') return [name, value];
    if (typeof value === 'number') return [name, storeNumber(value)];
    const { shape, data } = build.constant(name);
    const { element, rank, vector, normalized } = shape.kind;
    const flat = copyOf(data, shape);
    const values = Array.from(flat, (item) => storeNumber(normalized ? item / 255 : item));
    const [width = 1, ...outer] = shape.size;
    if (vector > 1)
      constantTypes[name] = rank > 0 ? `Array${rank}D(${vector})` : `Array(${vector})`;
    const size = [width * vector, ...outer];
    return [name, { type: normalized ? 'float32' : element, size, values }];
  });
  return { ...stored, constants: Object.fromEntries(constants), constantTypes };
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
    const message = `The stored kernel has version ${version}, and this release reads ${VERSION}`;
    throw createError('ERR_FORMAT', message);
  }
  if (typeof source !== 'string') throw damaged('source');
  if (typeof settings !== 'object' || settings === null) throw damaged('settings');
  const stored = 'constants' in settings ? Object.entries(settings.constants ?? {}) : [];
  const constants = stored.map(([name, value]) => [name, loadConstant(value, `constants.${name}`)]);
  return { source, settings: { ...settings, constants: Object.fromEntries(constants) } };
}

/** @param {string} field */
function damaged(field) {
  return createError('ERR_FORMAT', `The stored kernel's ${field} is missing or damaged`);
}

/**
 * @param {unknown} value
 * @param {string} field
 */
function loadNumber(value, field) {
  if (typeof value === 'number') return value;
  if (typeof value === 'string' && /^(NaN|-?Infinity|-0)$/.test(value)) return Number(value);
  throw damaged(field);
}

/**
 * @param {unknown} value
 * @param {string} field
 */
function loadConstant(value, field) {
  if (typeof value === 'boolean') return value;
  if (typeof value !== 'object' || value === null) return loadNumber(value, field);
  const { type, size, values } = /** @type {StoredArray} */ (value);
  if (!ELEMENT_TYPES.includes(type) || !Array.isArray(values)) throw damaged(field);
  const flat = new ARRAY_TYPES[type](values.length);
  flat.set(values.map((item) => loadNumber(item, field)));
  return new Input(flat, size, type);
}
