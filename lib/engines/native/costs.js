// What the gate assumes of the addon until it has timed it. The figures are round ones from
// `npm run bench:costs`, and put the crossover at 2,500 operations.

/** @type {import('../engine.js').Costs} */
export const NATIVE_COSTS = {
  where: 'in machine code',
  answer: 'a native launch would be',
  surelyJs: 600,
  surelyEngine: 50_000,
  jsMs: 4.4e-7,
  coldJsMs: 1e-5,
  engineMs: 4e-8,
  launchMs: () => 1e-3,
  // What the addon holds is large or on a GPU, and is never fetched for js.
  fetchMs(bindings) {
    for (const binding of bindings) if (binding && !ArrayBuffer.isView(binding)) return Infinity;
    return 0;
  },
  startMs: () => 2,
  restartMs: 0.3,
  surpriseMs: 0.1,
  tickMs: 0,
  firstTrial: 4096,
  takesOpenEnded: true,
  mayRecover: false,
  plan: { run: 3000, launch: -100, unknownNumber: 1e6 },
};
