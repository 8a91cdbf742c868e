// Kernels that grow in one direction, for the limits and for the time that compiling takes.

const repeat = (count, line) => Array.from({ length: count }, (_, i) => line(i)).join('\n');
const kernel = (body) => `function (a) { let s = a[this.thread.x];\n${body}\nreturn s; }`;

/** Each has a size that must compile, a size that must not, and the limit that refuses it. */
export const GROWING = {
  statements: {
    source: (n) => kernel(repeat(n, () => 's=s*s+1;')),
    sizes: [15_000, 55_000],
    limit: /operations|instructions/,
  },
  comments: {
    source: (n) => kernel(`/*${' '.repeat(n)}*/`),
    sizes: [500_000, 600_000],
    limit: /characters of source/,
  },
  branches: {
    source: (n) => kernel(repeat(n, (i) => `if (s > ${i}) s -= a[${i}];`)),
    sizes: [5000, 16_000],
    limit: /operations|instructions/,
  },
  loops: {
    source: (n) => kernel(repeat(n, () => 'for(let i=0;i<a.length;i++)s+=a[i];')),
    sizes: [2000, 14_000],
    limit: /operations|instructions/,
  },
  cases: {
    source: (n) => kernel(`switch (s) {${repeat(n, (i) => `case ${i}: s = a[${i}]; break;`)}}`),
    sizes: [2000, 15_000],
    limit: /operations|instructions/,
  },
  declarations: {
    source: (n) => kernel(`let ${repeat(n, (i) => `v${i},`)} last = s; s = last;`),
    sizes: [60_000, 80_000],
    limit: /characters of source/,
  },
  'carried variables': {
    source: (n) =>
      kernel(`let v0 = 0${repeat(n, (i) => `, v${i + 1} = 0`)};
        for (let i = 0; i < 9; i++) { ${repeat(n, (i) => `v${i} = v${i + 1};`)} v${n} = s; }
        s = v0;`),
    sizes: [1000, 40_000],
    limit: /characters|operations/,
  },
  'nested branches': {
    source: (n) => kernel(`${repeat(n, (i) => `if (a[${i}]) { s++;`)}${'}'.repeat(n)}`),
    sizes: [190, 210],
    limit: /nested statements/,
  },
  'nested loops': {
    source: (n) => kernel(`${repeat(n, () => 'for (let i = 0; i < 1; i++)')} s += a[0];`),
    sizes: [190, 210],
    limit: /nested statements/,
  },
  guards: {
    source: (n) => kernel(repeat(n, (i) => `if (s === ${i}) return a[${i}];`)),
    sizes: [190, 5000],
    limit: /nested statements/,
  },
  terms: {
    source: (n) => kernel(`s = s${' + s'.repeat(n)};`),
    sizes: [900, 100_000],
    limit: /nested expressions/,
  },
  parentheses: {
    source: (n) => kernel(`s = ${'-('.repeat(n)}s${')'.repeat(n)};`),
    sizes: [200, 100_000],
    limit: /nested expressions/,
  },
  'calls that double': {
    source: (n) =>
      kernel(`const f0 = (x) => x + 1;
        ${repeat(n, (i) => `const f${i + 1} = (x) => f${i}(f${i}(x));`)} s = f${n}(s);`),
    sizes: [12, 60],
    limit: /operations/,
  },
  'calls of a long function that does little': {
    source: (n) =>
      kernel(`const f = () => { return; ${';'.repeat(100_000)} }; ${repeat(n, () => 'f();')}`),
    sizes: [20, 30_000],
    limit: /inlined source/,
  },
  'variables that each need another pass': {
    source: (n) =>
      kernel(`let v0 = true${repeat(n, (i) => `, v${i + 1} = true`)};
        for (let i = 0; i < 9; i++) { ${repeat(n, (i) => `v${i} = v${i + 1};`)} v${n} = s; }
        s = +v0;`),
    sizes: [40, 1500],
    limit: /operations over all passes/,
  },
  'exits and carried variables': {
    source: (n) =>
      kernel(`let v0 = 0${repeat(n, (i) => `, v${i + 1} = 0`)};
        for (let i = 0; i < 9; i++) {
          ${repeat(n, () => 'if (a[i] > 1) break;')} ${repeat(n, (i) => `v${i} += 2;`)}
        }
        ${repeat(n, (i) => `s += v${i};`)}`),
    sizes: [100, 4000],
    limit: /operations/,
  },
  'reads of a table': {
    source: (n) =>
      kernel(
        `const t = [${repeat(512, (i) => `${(i * 7 + 1) % 512},`)}]; ${repeat(n, () => 's = t[s];')}`,
      ),
    sizes: [500, 30_000],
    limit: /operations/,
  },
  'calls of Math': {
    source: (n) => kernel(repeat(n, () => 's = Math.sin(s);')),
    sizes: [250, 20_000],
    limit: /instructions/,
  },
  'local elements': {
    source: (n) => kernel(`const t = new Float32Array(${n}); t[s] = 1; s = t[a[1]];`),
    sizes: [16_384, 1e9],
    limit: /local arrays/,
  },
  'local arrays': {
    source: (n) =>
      kernel(repeat(n, () => '{ const t = new Array(1000); t[s] = s; s += t[a[1]]; }')),
    sizes: [16, 17],
    limit: /local arrays/,
  },
};
