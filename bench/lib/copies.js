/** A spiking model with several unconnected copies of another. The first keeps its probes. */
export function copiesOf(model, count) {
  const repeat = (list, keys) =>
    Array.from({ length: count }).flatMap((_, copy) =>
      list.map((item) => ({
        ...item,
        ...Object.fromEntries(keys.map((key) => [key, item[key] + "'".repeat(copy)])),
      })),
    );
  return {
    ...model,
    populations: repeat(model.populations, ['id']),
    nodes: repeat(model.nodes, ['id']),
    connections: repeat(model.connections, ['from', 'to']),
  };
}
