// Gets breakeven.wasm, which lies beside the bundle. The entry points for bundlers embed it instead.

import { thisTurn } from '../../core/event-loop.js';
import { unavailable } from '../wasm/modules.js';

const FILE = 'breakeven.wasm';

/** @type {Uint8Array | undefined} */
let bytes;
/** @type {import('../../core/event-loop.js').Turn | undefined} the one in which it was last missed */
let missedIn;
let failure = '';

const address = () => new URL(FILE, import.meta.url);

async function fetchInBackground() {
  try {
    const response = await fetch(address());
    if (!response.ok) throw new Error(`status ${response.status}`);
    bytes = new Uint8Array(await response.arrayBuffer());
  } catch (error) {
    failure = /** @type {Error} */ (error).message;
  }
}

/** A page may ask for nothing but text this way, so it asks for a character for each byte. */
function fetchNow() {
  try {
    const request = new XMLHttpRequest();
    request.open('GET', address(), false);
    request.overrideMimeType('text/plain; charset=x-user-defined');
    request.send();
    if (request.status !== 200) throw new Error(`status ${request.status}`);
    bytes = Uint8Array.from(request.responseText, (character) => character.charCodeAt(0));
  } catch (error) {
    failure = /** @type {Error} */ (error).message;
  }
}

/**
 * Calls stay on js while it arrives. It is waited for only if that would cost more, or if the
 * program asks again without having let the event loop run.
 * @param {boolean} isUrgent
 */
export function download(isUrgent) {
  if (!bytes && !failure) {
    if (isUrgent || missedIn?.isOver === false) fetchNow();
    else if (!missedIn) fetchInBackground();
    missedIn = thisTurn();
  }
  if (bytes) return bytes;
  throw unavailable(
    failure
      ? `${FILE} must lie beside the script, and did not load (${failure})`
      : `${FILE} is on its way`,
  );
}
