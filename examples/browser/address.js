// The page's state lives in its address, so that it survives a reload and can be shared.

const DEFAULT_SIZE = 256;
const LARGEST_SIZE = 2048;

/**
 * @typedef {object} State
 * @property {string | null} sample the one that is shown, or null for the user's own code
 * @property {string | null} code the user's own, which is kept while they look at a sample
 * @property {number} size of the picture's side
 */

/** @returns {State} */
export function readAddress() {
  const given = new URLSearchParams(`${location.hash.slice(1)}&${location.search.slice(1)}`);
  const size = Math.round(Number(given.get('size')));
  return {
    sample: given.get('sample'),
    code: given.get('code'),
    size: size >= 1 ? Math.min(size, LARGEST_SIZE) : DEFAULT_SIZE,
  };
}

/**
 * After the #, so that no server is sent the code.
 * @param {State} state
 */
export function writeAddress(state) {
  const given = Object.entries(state).filter(([, value]) => value !== null);
  const fields = new URLSearchParams(given.map(([key, value]) => [key, String(value)]));
  history.replaceState(null, '', `${location.pathname}#${fields}`);
}
