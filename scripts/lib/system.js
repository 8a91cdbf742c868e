// The programs and drivers that building and testing need, and how to get them.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { run } from './project.js';

const isLinux = process.platform === 'linux';
export const canCrossTest = isLinux && process.arch === 'x64';

export const OCLGRIND_DRIVER = '/usr/lib/oclgrind/liboclgrind-rt-icd.so';

export function findProgram(name) {
  return (process.env.PATH ?? '')
    .split(path.delimiter)
    .map((folder) => path.join(folder, process.platform === 'win32' ? `${name}.exe` : name))
    .find((file) => fs.existsSync(file));
}

const succeeds = (command, ...args) => spawnSync(command, args).status === 0;
const hasPrograms = (...names) => names.every(findProgram);

function hasLibraries(...names) {
  const known = spawnSync('/sbin/ldconfig', ['-p'], { encoding: 'utf8' }).stdout ?? '';
  return names.every((name) => known.includes(name));
}

export function hasFuzzerRuntime() {
  const folder = spawnSync('clang', ['-print-runtime-dir'], { encoding: 'utf8' }).stdout?.trim();
  return (
    fs.existsSync(folder ?? '') && fs.readdirSync(folder).some((file) => file.includes('fuzzer'))
  );
}

/** The command that compiles C to WebAssembly, if the machine has one. */
export function findWasmCompiler() {
  const zig = process.env.ZIG || findProgram('zig');
  const clang = ['clang', '--target=wasm32-wasi'];
  const printed = (option) =>
    spawnSync(clang[0], [clang[1], option], { encoding: 'utf8' }).stdout?.trim() ?? '';
  // A file that clang lacks is printed without its folder.
  const parts = ['-print-file-name=crt1-reactor.o', '-print-libgcc-file-name'];
  const hasParts = () =>
    parts.map(printed).every((file) => path.isAbsolute(file) && fs.existsSync(file));
  if (!process.env.ZIG && findProgram('wasm-ld') && hasParts()) return clang;
  return zig ? [zig, 'cc', '-target', 'wasm32-wasi'] : undefined;
}

/** `apt` names Debian's packages. A need with no `macOS` remedy is not one there. */
const NEEDS = [
  {
    what: 'a C and C++ compiler, make and Python',
    purposes: ['build', 'test'],
    isMet: () => hasPrograms('cc', 'c++', 'make', 'python3'),
    apt: ['build-essential', 'python3'],
    macOS: 'xcode-select --install',
  },
  {
    what: 'an OpenCL driver',
    purposes: ['test'],
    isMet: () => hasLibraries('libOpenCL.so.1', 'libpocl.so'),
    apt: ['ocl-icd-libopencl1', 'pocl-opencl-icd'],
  },
  {
    what: 'an EGL and OpenGL ES driver',
    purposes: ['test'],
    isMet: () => hasLibraries('libEGL.so.1', 'libEGL_mesa.so', 'libGLESv2.so.2'),
    apt: ['libegl1', 'libegl-mesa0', 'libgles2', 'libgl1-mesa-dri'],
  },
  {
    what: 'an arm64 cross compiler and qemu-user',
    purposes: canCrossTest ? ['test'] : [],
    isMet: () => hasPrograms('aarch64-linux-gnu-g++', 'qemu-aarch64'),
    apt: ['g++-aarch64-linux-gnu', 'qemu-user'],
  },
  {
    what: 'Clang with libFuzzer',
    purposes: ['test'],
    isMet: hasFuzzerRuntime,
    apt: ['clang', 'libclang-rt-dev'],
  },
  {
    what: 'a compiler for WebAssembly',
    purposes: ['test'],
    isMet: findWasmCompiler,
    apt: ['clang', 'lld', 'wasi-libc', 'libclang-rt-dev-wasm32'],
    macOS: 'brew install zig',
  },
  {
    what: 'disassemblers for x64 and arm64',
    purposes: ['test'],
    isMet: () => hasPrograms('x86_64-linux-gnu-objdump', 'aarch64-linux-gnu-objdump'),
    apt: ['binutils-x86-64-linux-gnu', 'binutils-aarch64-linux-gnu'],
  },
  {
    what: 'Chromium',
    purposes: ['test'],
    isMet: () => process.env.CHROMIUM || hasPrograms('chromium'),
    apt: ['chromium'],
  },
  {
    what: 'Firefox, with a display and a WebGPU driver',
    purposes: ['firefox'],
    isMet: () =>
      (process.env.FIREFOX || hasPrograms('firefox-esr')) &&
      hasPrograms('Xvfb') &&
      hasLibraries('libvulkan_lvp.so'),
    apt: ['firefox-esr', 'xvfb', 'mesa-vulkan-drivers'],
  },
  {
    what: 'Wine',
    purposes: canCrossTest ? ['windows'] : [],
    isMet: () => hasPrograms('wine'),
    apt: ['wine', 'wine64'],
  },
  {
    what: 'Redis',
    purposes: ['test'],
    isMet: () => hasPrograms('redis-server'),
    apt: ['redis-server'],
    macOS: 'brew install redis',
  },
  {
    what: 'ONNX’s conformance cases',
    purposes: ['test'],
    isMet: () => fs.existsSync('/usr/share/libonnx-testdata'),
    apt: ['libonnx-testdata'],
  },
  {
    what: 'Oclgrind',
    purposes: ['races'],
    isMet: () => fs.existsSync(OCLGRIND_DRIVER),
    apt: ['oclgrind'],
  },
  {
    what: 'clang-format and clang-tidy',
    purposes: ['lint'],
    isMet: () => hasPrograms('clang-format', 'clang-tidy'),
    apt: ['clang-format', 'clang-tidy'],
    macOS: 'brew install llvm',
  },
];

/** The command that runs apt-get without asking for a password, if there is one. */
function aptCommand() {
  if (!isLinux || !findProgram('apt-get') || process.env.BREAKEVEN_NO_APT) return undefined;
  const command = ['env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', '-y'];
  if (process.getuid() === 0) return command;
  return succeeds('sudo', '-n', 'true') ? ['sudo', '-n', ...command] : undefined;
}

function installWithApt([command, ...args], needs) {
  // One unreachable source or unknown package must not hold up the others.
  const attempt = (...action) => {
    try {
      run(command, [...args, ...action], { quiet: true });
    } catch (error) {
      console.error(error.message);
    }
  };
  attempt('update');
  for (const { what, apt } of needs) {
    console.error(`Installing ${what}: ${apt.join(' ')}`);
    attempt('install', '--no-install-recommends', '--no-remove', ...apt);
  }
}

function unmetNeeds(purpose) {
  return NEEDS.filter(
    ({ purposes, macOS }) =>
      purposes.includes(purpose) && (isLinux || (macOS && process.platform === 'darwin')),
  ).filter(({ isMet }) => !isMet());
}

/** Installs what `purpose` needs, where apt is usable. */
export function installSystemPackages(purpose) {
  const needs = unmetNeeds(purpose);
  const apt = needs.length > 0 && aptCommand();
  if (apt) installWithApt(apt, needs);
}

/** A sentence on each thing that `purpose` needs and this machine lacks. */
export function adviseOnMissing(purpose) {
  return unmetNeeds(purpose).map(({ what, apt: packages, macOS }) => {
    const remedy =
      process.platform === 'darwin' ? macOS : `sudo apt-get install ${packages.join(' ')}`;
    return `Missing ${what}. ${isLinux ? 'On Debian or Ubuntu' : 'To install'}: ${remedy}`;
  });
}
