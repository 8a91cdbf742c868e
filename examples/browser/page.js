// The playground. Users' code runs only in a Worker, and all that comes back from it is shown as text.

import { readAddress, writeAddress } from './address.js';
import { Editor } from './editor.js';
import { SAMPLES } from './samples.js';

const SIZES = [32, 128, 256, 512, 1024];
const OWN = 'Your code';
/** Browsers refuse to change the address much more often. */
const SAVE_EVERY_MS = 400;

const page = Object.fromEntries(
  [...document.querySelectorAll('[id]')].map((element) => [element.id, element]),
);
const editor = new Editor(page.editor, keepEdit);
let state = readAddress();
/** @type {Worker | null} */
let worker = null;
/** @type {number | undefined} */
let saving;

function save() {
  clearTimeout(saving);
  saving = undefined;
  writeAddress(state);
}

function keepEdit() {
  state = { ...state, sample: null, code: editor.text };
  showChoices();
  saving ??= setTimeout(save, SAVE_EVERY_MS);
}

function showChoices() {
  const names = [...(state.code === null ? [] : [OWN]), ...SAMPLES.keys()];
  const sizes = [...new Set([...SIZES, state.size])].sort((a, b) => a - b);
  page.sample.replaceChildren(...names.map((name) => new Option(name)));
  page.size.replaceChildren(...sizes.map((size) => new Option(size)));
  page.sample.value = state.sample ?? OWN;
  page.size.value = state.size;
}

function open() {
  if (!SAMPLES.has(state.sample))
    state.sample = state.code === null ? [...SAMPLES.keys()][0] : null;
  editor.text = SAMPLES.get(state.sample) ?? state.code;
  showChoices();
  run();
}

/** @param {string} status */
function stop(status) {
  worker?.terminate();
  worker = null;
  page.stop.disabled = page.progress.hidden = true;
  page.status.textContent = status;
  page.times.ariaBusy = 'false';
}

/** @param {unknown} message */
function showError(message) {
  page.error.textContent = message;
  editor.mark(page.error.textContent);
}

/** @param {number} value */
const figure = (value) => Number(Number(value).toPrecision(3));

/** What the Worker can say. */
const HANDLERS = {
  progress({ text, done, total }) {
    page.status.textContent = text;
    Object.assign(page.progress, { value: done, max: total });
  },
  frame({ image }) {
    Object.assign(page.picture, { width: image.width, height: image.height });
    page.picture.getContext('2d').putImageData(image, 0, 0);
    delete page.view.dataset.stale;
    const drawer = worker;
    requestAnimationFrame(() => drawer.postMessage('drawn'));
  },
  row({ name, ms, speed, where }) {
    const row = page.times.tBodies[0].insertRow();
    row.append(Object.assign(document.createElement('th'), { scope: 'row', textContent: name }));
    for (const text of [ms && `${figure(ms)} ms`, speed && `${figure(speed)} ×`, where]) {
      row.insertCell().textContent = text || '';
    }
  },
  explanation({ text }) {
    // The text is wrapped for a terminal, and the page has a width of its own.
    page.explanation.textContent = String(text)
      .replace(/\n {4,}/g, ' ')
      .replace(/\n {2}(\S.*?) {2,}/g, '\n\n$1: ');
  },
  moving() {
    page.progress.hidden = true;
    page.status.textContent = 'Playing.';
    page.times.ariaBusy = 'false';
  },
  done: () => stop('Done.'),
  error({ message }) {
    stop('It failed.');
    showError(message);
    page.view.dataset.stale = '';
  },
};

function run() {
  stop('Starting…');
  save();
  showError('');
  page.times.tBodies[0].replaceChildren();
  page.times.ariaBusy = 'true';
  page.explanation.textContent = page.view.dataset.stale = '';
  page.stop.disabled = page.progress.hidden = false;
  page.progress.removeAttribute('value');
  const started = (worker = new Worker(new URL('worker.js', import.meta.url), { type: 'module' }));
  started.onmessage = ({ data }) => {
    if (started === worker && Object.hasOwn(HANDLERS, data?.kind)) HANDLERS[data.kind](data);
  };
  started.onerror = (event) => {
    event.preventDefault();
    HANDLERS.error({ message: event.message ?? 'The Worker did not load.' });
  };
  started.postMessage({ source: editor.text, size: state.size });
}

page.form.addEventListener('submit', (event) => {
  event.preventDefault();
  run();
});
page.editor.addEventListener(
  'keydown',
  (event) => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run();
  },
  { capture: true },
);
page.editor.addEventListener('focusout', save);
page.stop.addEventListener('click', () => stop('Stopped.'));
page.size.addEventListener('change', () => {
  state.size = Number(page.size.value);
  run();
});
page.sample.addEventListener('change', () => {
  state.sample = page.sample.value;
  open();
});
addEventListener('hashchange', () => {
  state = readAddress();
  open();
});
// A reload opens the address as it was before this event, which may lack the last few keys.
addEventListener('pagehide', () => saving && sessionStorage.setItem(location.href, state.code));
state.code = sessionStorage.getItem(location.href) ?? state.code;
if (sessionStorage.getItem(location.href) !== null) state.sample = null;
sessionStorage.removeItem(location.href);

open();
