import js from '@eslint/js';
import globals from 'globals';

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
    files: ['lib/{engines/native,cli}/**', '{bench,examples,scripts,test}/**'],
    languageOptions: { globals: globals.nodeBuiltin },
  },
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
