const SHOWN_EACH_SIDE = 60;

/**
 * Where `position` is, and its line with a caret beneath. A long line is cut around the caret.
 * @param {string} source
 * @param {number} position
 */
export function excerpt(source, position) {
  const at = Math.max(0, Math.min(position, source.length));
  const linesBefore = source.slice(0, at).split('\n');
  const before = linesBefore[linesBefore.length - 1];
  const [after] = source.slice(at).split(/\r?\n/, 1);
  const left = before.trimStart().slice(-SHOWN_EACH_SIDE).replaceAll('\t', ' ');
  const place = ` on line ${linesBefore.length}, position ${before.length}:`;
  return `${place}\n  ${left}${after.slice(0, SHOWN_EACH_SIDE)}\n  ${' '.repeat(left.length)}^`;
}
