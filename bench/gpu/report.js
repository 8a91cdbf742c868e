// Sets the figures side by side, as one text.
import { formatBytes, formatRatio, formatTable, formatTime } from '../../lib/core/format.js';
import { geometricMean, machine } from '../lib/report.js';

/** Automatic placement chose well if it took at most this many times the best pinned time. */
const CLOSE = 1.25;
/** Nor does a difference below this count. */
const NOISE_MS = 0.002;

/** @param {{ part: string, device: string, item: string, figures?: object, fault?: string }[]} outcomes */
function lookUp(outcomes) {
  const of = (part, device) =>
    outcomes.filter((outcome) => outcome.part === part && outcome.device === device?.id);
  const find = (part, device, item) => of(part, device).find((outcome) => outcome.item === item);
  const ms = (part, device, item, key) => find(part, device, item)?.figures?.[key];
  const cell = (part, device, item, key) => {
    const { figures, fault } = find(part, device, item) ?? {};
    if (figures?.bytesPerSecond) return `${formatBytes(figures.bytesPerSecond)}/s`;
    return fault ? 'FAILED' : figures?.[key] ? formatTime(figures[key]) : '-';
  };
  return { of, ms, cell };
}

const ratio = (a, b) => (a && b ? formatRatio(a / b) : '-');

function checks({ of }, device) {
  return [
    ['conformance', 'conformance cases'],
    ['random', 'random kernels'],
  ].flatMap(([part, what]) => {
    const outcomes = of(part, device);
    if (outcomes.length === 0) return [];
    const passed = outcomes.filter(({ figures }) => figures);
    const count = passed.reduce((sum, { figures }) => sum + (figures.count ?? 1), 0);
    return `${count} ${what} passed, ${outcomes.filter(({ fault }) => fault).length} failed`;
  });
}

function kernels({ of, ms, cell }, precision, device, { cpu, sameCard }) {
  const columns = {
    resident: (name) => cell(precision, device, name, 'resident'),
    'from arrays': (name) => cell(precision, device, name, 'arrays'),
    simd: (name) => cell(precision, cpu, name, 'arrays'),
  };
  const byHand = precision === 'single' ? of('byHand', sameCard) : [];
  const names = [...new Set([...of(precision, device), ...byHand].map(({ item }) => item))];
  if (names.length === 0) return [];
  const toHand = (name) =>
    ms(precision, device, name, 'resident') / ms('byHand', sameCard, name, 'resident');
  const ratios = precision === 'single' ? names.map(toHand).filter(Boolean) : [];
  if (byHand.length > 0) {
    Object.assign(columns, {
      'by hand': (name) => cell('byHand', sameCard, name, 'resident'),
      'ours to it': (name) => ratio(toHand(name), 1),
      'by hand, arrays': (name) => cell('byHand', sameCard, name, 'arrays'),
    });
  }
  if (precision === 'single' && of('peer', cpu).length > 0) {
    Object.assign(columns, {
      'gpu.js': (name) => cell('peer', cpu, name, 'arrays'),
      'it to ours': (name) =>
        ratio(ms('peer', cpu, name, 'arrays'), ms(precision, device, name, 'arrays')),
    });
  }
  const rows = names.map((name) => [name, ...Object.values(columns).map((show) => show(name))]);
  const lacking = of(precision, device).filter(({ figures }) => figures?.needsDoubles).length;
  return [
    formatTable([`in ${precision}`, ...Object.keys(columns)], rows),
    ...(lacking
      ? [`${lacking} of these need doubles, or atomic sums of them, which the device lacks.`]
      : []),
    ...(ratios.length
      ? [
          `Resident, breakeven takes ${formatRatio(geometricMean(ratios))} the time of hand-written ` +
            `OpenCL, as a geometric mean. The goal is ${CLOSE}x.`,
        ]
      : []),
  ];
}

function beside({ of, ms, cell }, part, heading, device, cpu) {
  const rows = of(part, device).map(({ item }) => [
    item,
    cell(part, device, item, 'ms'),
    ...(cpu ? [cell(part, cpu, item, 'ms')] : []),
    ...(cpu ? [ratio(ms(part, cpu, item, 'ms'), ms(part, device, item, 'ms'))] : []),
  ]);
  const headings = [heading, device.id, ...(cpu ? ['simd', 'gain'] : [])];
  return rows.length > 0 ? [formatTable(headings, rows)] : [];
}

function placement({ of, ms }, devices, cpu) {
  const rows = of('placement', cpu).flatMap(({ item, figures }) => {
    const [best] = [cpu, ...devices]
      .map((device) => ({ id: device.id, ms: ms('single', device, item, 'arrays') }))
      .filter((each) => each.ms)
      .sort((a, b) => a.ms - b.ms);
    if (!figures || !best) return [];
    const verdict = figures.ms <= CLOSE * best.ms + NOISE_MS ? 'yes' : 'NO';
    return [[item, figures.backend, formatTime(figures.ms), best.id, formatTime(best.ms), verdict]];
  });
  const headings = ['workload', 'ended on', 'took', 'fastest pinned', 'took', 'chose well'];
  return rows.length > 0 ? ['## Automatic placement', formatTable(headings, rows)] : [];
}

function problems(outcomes) {
  const failed = outcomes.filter(({ fault }) => fault);
  const late = new Map();
  for (const { part, device, figures, fault } of outcomes) {
    const where = `${part} on ${device}`;
    if (!figures && !fault) late.set(where, (late.get(where) ?? 0) + 1);
  }
  const lines = [
    ...failed.map(
      ({ part, device, item, fault }) => `FAILED ${part} on ${device}, ${item}: ${fault}`,
    ),
    ...Array.from(late, ([where, count]) => `${where}: time ran out with ${count} left`),
  ];
  return ['## Problems', lines.join('\n') || 'None.'];
}

export function writeReport({ system, devices, cpu, sameCardAs, outcomes }) {
  const found = lookUp(outcomes);
  const sections = devices.flatMap((device) => {
    const others = { cpu, sameCard: sameCardAs(device) };
    const caveat = device.type === 'software' ? ['Its times say nothing about a GPU.'] : [];
    const card = others.sameCard && others.sameCard !== device ? others.sameCard : undefined;
    return [
      `## ${device.id}: ${device.name} (${device.type})`,
      [
        `Driver: ${device.driver}`,
        ...caveat,
        ...(card ? [`Hand-written OpenCL ran on ${card.id}: ${card.name}`] : []),
        ...checks(found, device),
      ].join('\n'),
      ...beside(found, 'basics', 'costs', device),
      ...kernels(found, 'single', device, others),
      ...kernels(found, 'double', device, others),
      ...beside(found, 'libraries', 'resident, in single', device, cpu),
    ];
  });
  const heading = `# breakeven ${system.breakeven} on ${system.system}\n\n${machine()}`;
  const parts = [heading, ...sections, ...placement(found, devices, cpu), ...problems(outcomes)];
  return `${parts.join('\n\n')}\n`;
}
