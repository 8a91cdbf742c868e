import fs from 'node:fs';
import path from 'node:path';

import t from 'tap';

import { inRoot, listFiles } from '../../scripts/lib/project.js';
import { PAGES } from './pages.js';

const proseOf = (file) => fs.readFileSync(inRoot(file), 'utf8').replace(/^ *```[^]*?^ *```$/gm, '');

/** As GitHub names them. */
const anchorsOf = (file) =>
  [...proseOf(file).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function linksOf(page) {
  const links = [...proseOf(page).matchAll(/\]\(([^\s):]+)\)|(?:src|href)="([^\s":]+)"/g)];
  return links.map(([, inMarkdown, inHtml]) => {
    const [target, anchor] = (inMarkdown ?? inHtml).split('#');
    return { page, file: target ? path.join(path.dirname(page), target) : page, anchor };
  });
}

const links = [...PAGES, ...listFiles('examples', /\.md$/)].flatMap(linksOf);

t.test('every link leads to a file, and to a heading if it names one', async (t) => {
  const isBroken = ({ file, anchor }) =>
    !fs.existsSync(inRoot(file)) || (anchor && !anchorsOf(file).includes(anchor));
  t.ok(links.some(({ anchor }) => anchor));
  t.strictSame(links.filter(isBroken), []);
});

t.test('every page is linked from another', async (t) => {
  const isLinked = (wanted) => links.some(({ page, file }) => file === wanted && page !== wanted);
  t.strictSame(
    PAGES.filter((page) => page !== 'README.md' && !isLinked(page)),
    [],
  );
});
