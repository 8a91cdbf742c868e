import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import t from 'tap';

import { probedNode } from './support.js';

t.setTimeout(300_000);

const example = (file) => fileURLToPath(new URL(`../../examples/${file}`, import.meta.url));
const env = { ...process.env, NODE_OPTIONS: '' };

function simulate(cwd, ...args) {
  return spawnSync(process.execPath, [example('spiking/index.js'), ...args], {
    cwd,
    env,
    encoding: 'utf8',
  });
}

t.test('the circular convolution is plotted', async (t) => {
  const folder = t.testdir();
  const { status, stdout, stderr } = simulate(folder);
  t.equal(status, 0, { stderr });
  t.match(stdout, /^probe C: RMSE [\d.]+e-[3-9] /m);
  const svg = fs.readFileSync(path.join(folder, 'circular-convolution.svg'), 'utf8');
  t.equal(svg.split('<polyline').length - 1, 24);
});

t.test('labels stay text, and a byte order mark is no obstacle', async (t) => {
  const model = probedNode({ dimensions: 1, value: [1] });
  model.probes[0].label = '<script>';
  const folder = t.testdir({ 'own.json': `\ufeff${JSON.stringify(model)}`, 'cut.json': '{"dt":' });
  t.equal(simulate(folder, 'own.json').status, 0);
  t.match(fs.readFileSync(path.join(folder, 'own.svg'), 'utf8'), /probe &#60;script&#62;/);
  t.match(simulate(folder, 'cut.json'), { status: 1, stderr: /^cut.json is not JSON/ });
});

/** Starts a program that ends with the test. `printed` waits for its output to match. */
function start(t, command, args) {
  const child = spawn(command, args, { env });
  const ended = once(child, 'close');
  t.teardown(() => child.kill('SIGKILL') && ended);
  const program = { child, ended, output: '' };
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => (program.output += text));
  program.printed = async (pattern) => {
    while (!pattern.test(program.output)) {
      if (child.exitCode !== null) throw new Error(`${command} ended: ${program.output}`);
      await Promise.race([once(child.stdout, 'data'), ended]);
    }
  };
  return program;
}

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

function whyNoSweep() {
  if (spawnSync('redis-server', ['--version']).error) return 'redis-server is not installed';
  if (fs.existsSync(example('sweep/node_modules/bullmq'))) return false;
  const args = ['install', '--ignore-scripts', '--no-package-lock', '--no-audit', '--no-fund'];
  const { status, stderr } = spawnSync('npm', args, {
    cwd: example('sweep'),
    env,
    encoding: 'utf8',
  });
  return status !== 0 && `the example's dependencies did not install: ${stderr}`;
}

t.test('a sweep loses no result when a worker is killed', { timeout: 180_000 }, async (t) => {
  const reason = whyNoSweep();
  if (reason && process.env.BREAKEVEN_REQUIRE_BACKENDS === '1') return t.fail(reason);
  if (reason) return t.pass('the sweep', { skip: reason });
  const port = String(await freePort());
  const redis = start(t, 'redis-server', ['--bind', '127.0.0.1', '--port', port, '--save', '']);
  await redis.printed(/Ready to accept/);
  const node = (file, ...args) =>
    start(t, process.execPath, [
      example(`sweep/${file}`),
      '--redis',
      `redis://127.0.0.1:${port}`,
      ...args,
    ]);

  const submit = () => node('submit.js', '--taus', '0.002,0.01,1', '--steps', '4000');
  const [submitter, victim] = [submit(), node('worker.js', '--lock-ms', '2000')];
  await victim.printed(/started tau 0.01/);
  victim.child.kill('SIGKILL');
  const survivor = node('worker.js', '--lock-ms', '2000');
  t.strictSame(await submitter.ended, [0, null], submitter.output);

  const rows = (output) =>
    [...output.matchAll(/^tau (\S+) +RMSE (\S+) +\S+:(\d+)/gm)].map((row) =>
      row.slice(1).map(Number),
    );
  const results = rows(submitter.output);
  t.strictSame(
    results.map(([tau, , pid]) => [tau, pid]),
    [
      [0.002, victim.child.pid],
      [0.01, survivor.child.pid],
      [1, survivor.child.pid],
    ],
  );
  t.ok(results[1][1] < 0.1 && results[2][1] > results[1][1], submitter.output);

  survivor.child.kill('SIGTERM');
  t.strictSame(await survivor.ended, [0, null]);
  const again = submit();
  await again.ended;
  t.strictSame(rows(again.output), results, 'results outlast their workers');
});
