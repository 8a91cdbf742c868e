// Where the project's files are, and how the scripts run commands.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../../', import.meta.url));

export const inRoot = (...parts) => path.resolve(root, ...parts);

export const readJson = (file) => JSON.parse(fs.readFileSync(inRoot(file), 'utf8'));

/** The command line of a development dependency's program. Its link in .bin would need a shell on Windows. */
export function npmTool(name, dependency = name) {
  const { bin } = readJson(`node_modules/${dependency}/package.json`);
  return [process.execPath, inRoot('node_modules', dependency, bin[name] ?? bin)];
}

const BUILT = ['build', 'test/core/build'];

/** Paths from the root of the files under `folder` that match, leaving out build products. */
export function listFiles(folder, pattern) {
  if (!fs.existsSync(inRoot(folder))) return [];
  return fs
    .readdirSync(inRoot(folder), { withFileTypes: true })
    .filter(({ name }) => name !== 'node_modules' && !BUILT.includes(path.posix.join(folder, name)))
    .flatMap((entry) => {
      const file = `${folder}/${entry.name}`;
      if (entry.isDirectory()) return listFiles(file, pattern);
      return pattern.test(file) ? [file] : [];
    })
    .sort();
}

/** Whether only the WebAssembly build compiles a file. */
export const isWasmOnly = (file) => /^src\/(base|bindings)\/wasm\//.test(file);

export const isWindowsOnly = (file) => /^src\/.*\/windows\//.test(file);

export function addonSources(platform = process.platform) {
  const isForOthers = platform === 'win32' ? (file) => file.includes('/posix/') : isWindowsOnly;
  return listFiles('src', /\.cc?$/).filter((file) => !isWasmOnly(file) && !isForOthers(file));
}

/** Runs a command in the root, and throws if it fails. With `quiet`, only the error has output. */
export function run(command, args, { quiet = false, ...options } = {}) {
  const result = spawnSync(command, args, {
    cwd: root,
    stdio: quiet ? 'pipe' : 'inherit',
    encoding: 'utf8',
    maxBuffer: Infinity,
    ...options,
  });
  if (result.status === 0) return result.stdout;
  const outcome = result.error?.message ?? result.signal ?? `exit code ${result.status}`;
  const output = `${result.stdout ?? ''}${result.stderr ?? ''}`;
  throw new Error(`${output}${path.basename(command)} failed (${outcome})`);
}

/** Runs `main` if `url` is the script that Node was started with, printing failures plainly. */
export async function runAsScript(url, main) {
  if (!process.argv[1] || fs.realpathSync(process.argv[1]) !== fileURLToPath(url)) return;
  try {
    await main(process.argv.slice(2));
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
