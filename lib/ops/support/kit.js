// Helpers that kernels in several files share. A kit is a function that makes them, and travels as
// source: a bundler may give a function one name in its own file and another where it is imported.

/**
 * An expression that gives a kit's helpers in a kernel.
 * @template Settings
 * @param {(settings: Settings) => unknown} kit it must use nothing from outside itself
 * @param {Settings} [settings] plain data, which is compiled in
 */
export const kitOf = (kit, settings) => `(${kit})(${JSON.stringify(settings) ?? ''})`;

/**
 * The source of a kernel whose first parameters are kits, as one that takes only the rest.
 * @param {Function} kernel
 * @param {string[]} kits
 */
export function withKits(kernel, ...kits) {
  const rest = Array.from({ length: kernel.length - kits.length }, (_, i) => `a${i}`);
  return `function ${kernel.name}(${rest}) { return (${kernel})(${[...kits, ...rest]}); }`;
}
