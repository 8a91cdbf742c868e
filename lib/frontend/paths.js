// A launch takes only numbers and arrays of numbers, so objects come to it in parts. Each part is
// named by its path from an argument, a constant or a name in `scope`:
//
//   ball.radius        a member of an object
//   balls[].radius     that member of every object in an array, as one array
//   ids[](bigint)      a tag, for what is no number; some tags stand alone, with no data

/** @typedef {'bigint' | 'empty' | 'null' | 'unusable'} Tag */

export const LIST = '[]';

/** @param {Tag} tag */
export const tagged = (tag) => `(${tag})`;

/**
 * The name that a path starts from, and then its members, lists and tag.
 * @param {string} path
 */
export const stepsOf = (path) => path.split(/\.|(?=\[\]|\()/);

/** @param {string} root of a path: an argument's position, or a name in `scope` */
export const isPosition = (root) => /^\d/.test(root);

/**
 * Names a part in messages.
 * @param {string} whole
 * @param {string[]} steps from there
 */
export function labelOfPart(whole, steps) {
  const members = steps.filter((step) => !/^[[(]/.test(step));
  return members.length > 0 ? `member "${members.join('.')}" of ${whole}` : whole;
}
