import { GPU } from '../../dist/browser/index.js';
import { SAMPLES } from './samples.js';
import { timeBackend, timePlainLoop } from './timing.js';

const MODES = { js: 'js', wasm: 'wasm', webgl2: 'webgl2', webgpu: 'webgpu', automatic: undefined };

const { form, source, sample, size, error, picture, times } = Object.fromEntries(
  [...document.querySelectorAll('[id]')].map((element) => [element.id, element]),
);
const gpu = new GPU({ canvas: picture });
let latestRun = 0;

function addRow(name, ...cells) {
  const row = times.tBodies[0].insertRow();
  row.append(Object.assign(document.createElement('th'), { scope: 'row', textContent: name }));
  for (const text of cells) row.insertCell().textContent = text;
}

const figure = (value) => Number(value.toPrecision(3));
const letPageUpdate = () => new Promise((resolve) => setTimeout(resolve, 30));

function draw(text, side) {
  const kernel = gpu.createKernel(text, { output: [side, side], graphical: true });
  try {
    kernel();
  } finally {
    kernel.destroy();
  }
}

async function compare(text, side, isCurrent) {
  const rivals = [
    ['plain loop', () => timePlainLoop(text, side)],
    ...Object.entries(MODES).map(([name, mode]) => [name, () => timeBackend(text, side, mode)]),
  ];
  let plainMs;
  for (const [name, measure] of rivals) {
    await letPageUpdate();
    const { ms, where } = await measure().catch(({ message }) => ({ where: message }));
    if (!isCurrent()) return;
    if (name === 'plain loop') plainMs = ms;
    addRow(
      name,
      ms ? `${figure(ms)} ms` : '',
      ms && plainMs ? `${figure(plainMs / ms)} ×` : '',
      where,
    );
  }
}

async function run() {
  const thisRun = ++latestRun;
  const isCurrent = () => thisRun === latestRun;
  error.textContent = '';
  times.tBodies[0].replaceChildren();
  times.ariaBusy = 'true';
  try {
    draw(source.value, Number(size.value));
    await compare(source.value, Number(size.value), isCurrent);
  } catch ({ message }) {
    error.textContent = message;
  }
  if (isCurrent()) times.ariaBusy = 'false';
}

function showSample() {
  source.value = SAMPLES[sample.value];
  run();
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  run();
});
source.addEventListener('keydown', ({ key, ctrlKey, metaKey }) => {
  if (key === 'Enter' && (ctrlKey || metaKey)) run();
});
size.addEventListener('change', run);
sample.addEventListener('change', showSample);

sample.append(...Object.keys(SAMPLES).map((name) => new Option(name)));
size.value = new URLSearchParams(location.search).get('size') ?? size.value;
showSample();
