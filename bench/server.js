// Overloads an HTTP server that runs a kernel for each request, with a timeout, and reports its
// memory and its event loop's delay.
//   npm run bench:server -- [SECONDS]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

import { formatBytes, formatTable, formatTime } from '../lib/core/format.js';
import { GPU } from '../lib/index.js';

const LENGTH = 1 << 18;
const TIMEOUT_MS = 250;
const CONNECTIONS = 64;
const ROWS = 10;
/** Each request asks for one of these, so that short calls mix with some that cannot end in time. */
const STEPS = [1, 2, 5, 20, 100, 5000];

/** @param {number} port */
function overload(port) {
  const agent = new http.Agent({ keepAlive: true });
  const ask = () => {
    const path = `/${STEPS[Math.floor(Math.random() * STEPS.length)]}`;
    http.get({ host: '127.0.0.1', port, path, agent }, (answer) => answer.resume().on('end', ask));
  };
  for (let i = 0; i < CONNECTIONS; i++) ask();
}

/** @param {number} seconds */
async function serve(seconds) {
  const gpu = new GPU({ memoryLimit: 256 * 2 ** 20 });
  const kernel = gpu.createKernel(
    `function (values, steps) {
      let value = values[this.thread.x];
      for (let i = 0; i < steps; i++) value = Math.sin(value) + 1.1;
      return value;
    }`,
    { output: [LENGTH] },
  );
  const values = new Float32Array(LENGTH);
  const counts = { served: 0, shed: 0 };
  const server = http.createServer(async (request, response) => {
    values[0]++;
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const result = await kernel.exec(values, Number(request.url?.slice(1)), { signal });
      counts.served++;
      response.end(String(result[0]));
    } catch (error) {
      const { name, code } = Object(error);
      if (name !== 'TimeoutError' && code !== 'ERR_OUT_OF_MEMORY') throw error;
      counts.shed++;
      response.writeHead(503).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = fork(fileURLToPath(import.meta.url), ['client', Object(server.address()).port]);
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const rows = [];
  for (let row = 1; row <= ROWS; row++) {
    await sleep((1000 * seconds) / ROWS);
    rows.push([
      `${(row * seconds) / ROWS} s`,
      String(counts.served),
      String(counts.shed),
      formatBytes(process.memoryUsage.rss()),
      formatTime(delay.percentile(99) / 1e6),
      formatTime(delay.max / 1e6),
    ]);
    counts.served = counts.shed = 0;
    delay.reset();
  }
  client.kill();
  await once(client, 'exit');
  server.close().closeAllConnections();
  console.log(formatTable(['until', 'served', 'shed', 'memory', 'delay, 99%', 'longest'], rows));
}

if (process.argv[2] === 'client') overload(Number(process.argv[3]));
else await serve(Number(process.argv[2] ?? 60));
