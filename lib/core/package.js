/** The package's folder. This file lies as deep in it as the bundles in dist/node do. */
export const packageRoot = new URL('../../', import.meta.url);
