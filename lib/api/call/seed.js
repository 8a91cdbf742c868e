/**
 * 32 bits for one call's `Math.random`.
 * @param {number | null} randomSeed the setting
 * @param {number} drawn how many calls have had theirs
 */
export function seedOf(randomSeed, drawn) {
  if (randomSeed === null) return (Math.random() * 2 ** 32) | 0;
  const [low, high] = new Int32Array(Float64Array.of(randomSeed).buffer);
  return scramble(scramble(scramble(high) ^ low) + drawn);
}

/**
 * Spreads each bit over the whole word.
 * @param {number} word
 */
function scramble(word) {
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return word ^ (word >>> 16);
}
