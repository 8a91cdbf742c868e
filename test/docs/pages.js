import { listFiles } from '../../scripts/lib/project.js';

/** The manual, by path from the project's root. */
export const PAGES = ['README.md', 'CHANGELOG.md', ...listFiles('docs', /\.md$/)];
