// Serves some folders of the project, to this machine only.
import fs from 'node:fs/promises';
import http from 'node:http';
import path from 'node:path';

import { inRoot } from '../../scripts/lib/project.js';

const TYPES = {
  '.css': 'text/css',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.png': 'image/png',
  '.wasm': 'application/wasm',
};

/** A page needs these to share memory with Workers, and so for `wasm` to use threads. */
const ISOLATION = {
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
};

/**
 * Pages are cross-origin isolated, unless their address ends in `?alone`.
 * @param {string[]} folders from the project's root
 * @param {string} [base] the folder that `/` stands for
 * @returns {Promise<{ origin: string, close: () => void }>}
 */
export async function serve(folders, base = '.') {
  const server = http.createServer(async (request, response) => {
    try {
      const { pathname, search } = new URL(request.url, 'http://127.0.0.1');
      const file = inRoot(base, `.${pathname.replace(/\/$/, '/index.html')}`);
      if (!folders.some((folder) => file.startsWith(inRoot(folder) + path.sep))) throw new Error();
      const body = await fs.readFile(file);
      response.writeHead(200, {
        'content-type': TYPES[path.extname(file)] ?? 'text/plain',
        ...(search !== '?alone' && ISOLATION),
      });
      response.end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
