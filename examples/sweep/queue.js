// What the submitter and the workers agree on.
import { parseArgs } from 'node:util';

import Redis from 'ioredis';

export const QUEUE = 'spiking-sweep';

export const modelKey = (digest) => `${QUEUE}:model:${digest}`;

/** Reads the command line, connects to Redis and runs `main`. Prints what goes wrong. */
export async function withRedis(usage, extraOptions, main) {
  let connection;
  try {
    const options = { redis: { type: 'string' }, help: { type: 'boolean' }, ...extraOptions };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    if (values.help) return console.log(usage);
    if (!values.redis) throw new Error(usage);
    connection = new Redis(values.redis, { maxRetriesPerRequest: null, lazyConnect: true });
    connection.on('error', (error) => console.error(`Redis: ${error.message || error.code}`));
    await connection.connect();
    await main(connection, values, positionals);
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  } finally {
    connection?.disconnect();
  }
}
