/**
 * Packed templates, by their key. The bundler fills this in (scripts/lib/precompile.js), so that a
 * process does not spend its first call compiling `Math`.
 * @type {Record<string, string | undefined>}
 */
export const PRECOMPILED = {};
