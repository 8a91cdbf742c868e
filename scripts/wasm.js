// Builds build/wasm/breakeven.wasm with clang or zig: the compiler, with the launcher's module in a
// section of its own.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

import { runAll } from './lib/parallel.js';
import { inRoot, listFiles, run, runAsScript } from './lib/project.js';
import { findWasmCompiler } from './lib/system.js';

const OUT = 'build/wasm';
const CUSTOM_SECTION = 0;
const COMPILE = ['-Os', '-g0', '-flto', '-std=c11', '-Isrc', '-D_GNU_SOURCE', '-ffp-contract=off'];
const CHECKS = ['-Wall', '-Wextra', '-Werror'];
const FEATURES = ['-mbulk-memory', '-mmutable-globals', '-mnontrapping-fptoint', '-msign-ext'];

const sources = (pattern) => listFiles('src', new RegExp(`^src/(${pattern})\\.c$`));
const linker = (...options) => options.map((option) => `-Wl,${option}`);

const MODULES = {
  compiler: {
    sources: sources(
      'base/(alloc|arena|error|text)|backends/cpu/code|bindings/wasm/(compiler|shaders|plans|libc)|' +
        'compiler/(pipeline|(analysis|build|gpu|ir|passes|plan)/.*|cpu/(?!x64|arm64).*)',
    ),
    flags: [],
    // Passes recurse once for each block that a kernel nests.
    link: ['-mexec-model=reactor', ...linker('--stack-first', '-z', `stack-size=${4 << 20}`)],
  },
  launcher: {
    sources: sources(
      'base/(stop|wasm/os)|backends/cpu/(?!backend|code|host|pool).*|bindings/wasm/(launcher|pool)|' +
        'compiler/ir/ir',
    ),
    flags: ['-matomics'],
    // lib/engines/wasm/heap.js relies on both sizes, and runtime.js gives each thread its stack.
    link: [
      '-nostdlib',
      ...linker('--no-entry', '--import-memory', '--shared-memory', '--export=__stack_pointer'),
      ...linker(`--initial-memory=${1 << 20}`, `--max-memory=${2 ** 31}`),
      ...linker('--stack-first', '-z', `stack-size=${1 << 17}`),
    ],
  },
};

const wasmFile = (name) => inRoot(OUT, `${name}.wasm`);

function hashOf(text, files) {
  const hash = createHash('sha256').update(text);
  for (const file of files) hash.update(fs.readFileSync(inRoot(file)));
  return hash.digest('hex').slice(0, 16);
}

/** An object's name holds a hash of all that it was made from. */
async function build(compiler, name, { sources, flags, link }) {
  const command = [...compiler, ...COMPILE, ...CHECKS, ...FEATURES, ...flags];
  const headers = hashOf(String([command, link]), listFiles('src', /\.(h|def)$/));
  const folder = inRoot(OUT, name);
  const objects = sources.map((file) => path.join(folder, `${hashOf(headers, [file])}.o`));
  fs.mkdirSync(folder, { recursive: true });
  const present = fs.readdirSync(folder).map((file) => path.join(folder, file));
  const stale = present.filter((file) => !objects.includes(file));
  const commands = sources.flatMap((file, i) =>
    present.includes(objects[i]) ? [] : [[...command, '-c', file, '-o', objects[i]]],
  );
  if (stale.length + commands.length === 0 && fs.existsSync(wasmFile(name))) return;
  for (const file of [...stale, wasmFile(name)]) fs.rmSync(file, { force: true });
  const failures = await runAll(commands);
  if (failures.length > 0) throw new Error(failures.join('\n'));
  // zig picks its libc by the level. clang would run any wasm-opt on PATH, which refuses the result.
  const level = compiler[0] === 'clang' ? [] : ['-Os'];
  const linking = [...level, '-flto', '-s', ...FEATURES, ...flags, ...link, ...objects];
  run(compiler[0], [...compiler.slice(1), ...linking, '-o', wasmFile(name)], { quiet: true });
}

/** @param {Buffer} bytes */
function sized(bytes) {
  const digits = [0, 7, 14].map((shift) => ((bytes.length >> shift) & 0x7f) | 0x80);
  return Buffer.concat([Buffer.from([...digits, 0]), bytes]);
}

/** Whether it was built. Without it all else works, and `wasm` says why it is missing. */
export async function buildWasm(compiler = findWasmCompiler()) {
  if (!compiler) {
    fs.rmSync(inRoot(OUT), { recursive: true, force: true });
    console.error('Going on without the wasm backend, which needs zig, or clang with wasi-libc.');
    return false;
  }
  for (const [name, module] of Object.entries(MODULES)) await build(compiler, name, module);
  const [main, launcher] = Object.keys(MODULES).map((name) => fs.readFileSync(wasmFile(name)));
  const section = sized(Buffer.concat([sized(Buffer.from('launcher')), launcher]));
  fs.writeFileSync(
    wasmFile('breakeven'),
    Buffer.concat([main, Buffer.of(CUSTOM_SECTION), section]),
  );
  return true;
}

await runAsScript(import.meta.url, () => buildWasm());
