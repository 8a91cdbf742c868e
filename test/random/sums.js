// Long sums, which are formed in blocks and with compensation. No terms cancel, so every order of
// adding them gives nearly the same total.
import { Choices } from './choices.js';

/** Within what llvmpipe allows a thread. */
const MOST_TURNS = 30_000;

const DATA = [
  [Float32Array, 1.1],
  [Int8Array, 127],
  [Uint8Array, 255],
  [Int16Array, 32_767],
  [Uint16Array, 65_535],
  [Int32Array, 2e9 + 1],
  [Uint32Array, 4e9 + 1],
];

export function randomSums([list]) {
  const c = new Choices(list);
  const length = Math.min(2 ** c.between(6, 15) + c.between(-1, 1) * c.below(40), MOST_TURNS);
  const [Type, largest] = c.pick(DATA);
  const isLevel = c.oneIn(2);
  const a = Type.from({ length }, (_, i) => (isLevel ? largest : largest / (1 + (i % 5))));
  const sign = c.pick(['+', '+', '-']);

  const add = (indices) => {
    const element = () => `a[${c.pick([...indices, 'x'])}]`;
    const term = c.run(
      element,
      () => `${element()} * ${element()}`,
      () => `${element()} * 0.3`,
      () => `Math.floor(${element()} / 3)`,
      () => `(${element()} > 50 ? 1 : 2)`,
      () => c.pick([...indices, '1', '0.1', '100000']),
    );
    return `${c.pick(['s', 's', 't'])} ${sign}= ${term};`;
  };
  const statement = (indices, turns) => {
    const last = indices.at(-1);
    return c.run(
      () => loop(indices, turns),
      () => add(indices),
      () => `if (${last} % 3) ${add(indices)}`,
      () => `if (${last} & 1) ${add(indices)} else ${add(indices)}`,
      () => `if (${last} > a.length - 5 && a[x]) break; ${add(indices)}`,
    );
  };
  const loop = (indices, turns) => {
    const bounds = [length, 3, 20, 300].filter((count) => count * turns <= MOST_TURNS);
    if (bounds.length === 0 || indices.length === 3) return add(indices);
    const [count, i] = [c.pick(bounds), 'ijk'[indices.length]];
    const statements = c.between(1, 2);
    const body = Array.from({ length: statements }, () =>
      statement([...indices, i], count * turns * statements),
    );
    const end = count === length ? 'a.length' : Math.min(count, length);
    return `for (let ${i} = 0; ${i} < ${end}; ${i}++) {\n${body.join('\n')}\n}`;
  };

  const start = `const { x } = this.thread;\nlet s = 0, t = ${sign}${c.pick(['0', '5', 'a[x]'])};`;
  return {
    kernel: `function (a) {\n${start}\n${loop([], 1)}\nreturn ${c.pick(['[s, t]', '[s / 7, t]', 's'])};\n}`,
    output: [c.pick([1, 9])],
    args: [a],
    settings: { outputType: 'float32' },
  };
}
