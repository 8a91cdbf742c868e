import js from '@eslint/js';
import globals from 'globals';

/** What each folder of lib may import, besides itself and core. index.js is the package's entry. */
const LAYERS = {
  core: [],
  ir: [],
  glsl: [],
  frontend: ['ir'],
  engines: ['ir', 'frontend', 'placement'],
  placement: [],
  api: ['ir', 'frontend', 'engines', 'placement'],
  compat: ['frontend', 'engines', 'api'],
  ops: ['frontend', 'api', 'index.js'],
  onnx: ['api', 'ops', 'index.js'],
  spiking: ['api', 'ops', 'index.js'],
  cli: ['frontend', 'engines', 'spiking', 'index.js'],
};

/** Only a path that climbs all the way to lib leaves a folder, so each depth has its own rule. */
const importRules = Object.entries(LAYERS).flatMap(([folder, allowed]) =>
  [1, 2, 3].map((depth) => {
    const names = ['core', ...allowed];
    const pattern = {
      regex: `^(\\.\\./){${depth}}(?!(${names.join('|')})(/|$))`,
      message: `lib/${folder} may import only ${names.join(', ')}.`,
    };
    return {
      files: [`lib/${folder}/${'*/'.repeat(depth - 1)}*.js`],
      rules: { 'no-restricted-imports': ['error', { patterns: [pattern] }] },
    };
  }),
);

export default [
  { ignores: ['build/', 'test/core/build/', 'dist/', 'prebuilds/', '.tap/'] },
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2023, globals: globals['shared-node-browser'] },
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'no-throw-literal': 'error',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': ['error', { destructuring: 'all' }],
    },
  },
  {
    // The rest of lib also runs in browsers, so it gets none of Node's globals.
    files: [
      'lib/{engines/native,cli}/**',
      'lib/engines/**/node.js',
      '{bench,examples,scripts,test}/**',
    ],
    languageOptions: { globals: globals.nodeBuiltin },
  },
  ...importRules,
  { files: ['**/*.cjs'], languageOptions: { globals: globals.node } },
  {
    files: ['lib/engines/{browser,webgl,webgpu}/**', '{examples,test}/browser/**'],
    languageOptions: { globals: globals.browser },
  },
  {
    // Kernels under test use the whole language, including its unfashionable parts.
    files: ['test/**'],
    rules: { eqeqeq: 'off', 'no-fallthrough': 'off', 'no-var': 'off', 'prefer-const': 'off' },
  },
];
