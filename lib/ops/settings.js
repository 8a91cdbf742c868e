/**
 * The settings of a kernel that passes on the values of `data` exactly.
 * @param {import('../plan/handle.js').Handle} data
 */
export function keepingType({ type }) {
  return { outputType: type, precision: type === 'float64' ? 'double' : undefined };
}
