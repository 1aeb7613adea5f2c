// The tables that page_data.py packed, as records.

const data = JSON.parse(byId("data").textContent);
const sequences = new Map(data.sequences);

// A cell is a number, a multiple of 1 / `scale`, or a place among `words`. Analyses that did not
// run leave their columns out.
function rowsOf({ starts, columns }, spot) {
  const unpacked = ({ cells, words, scale }, row) =>
    (cells[row] === null ? null : words ? words[cells[row]] : cells[row] / (scale ?? 1));
  return Array.from({ length: starts[spot + 1] - starts[spot] }, (_, row) => Object.fromEntries(
    Object.entries(columns).map(([name, column]) => [name, unpacked(column, starts[spot] + row)])));
}

const spots = data.kinds.map((kind, number) => {
  const [spot] = rowsOf(data.spots, number), hits = rowsOf(data.hits, number);
  const best = hits.filter((hit) => hit.rank === 1);
  return { ...spot, number, kind, hits, best, found: best.filter((hit) => hit.identified) };
});

const styleOf = (hit) =>
  (!hit.identified ? "rejected" : hit.contaminant ? "contaminant" : `component-${hit.component}`);
const leadingHit = (spot) => spot.found[0] ?? spot.best[0];
const groupOf = (hit) => (hit.group ? hit.group.split(";") : []);

// A spot's peaks and components. Each peak is one record, which its matches refer to.
function evidenceOf(spot) {
  const peaks = rowsOf(data.peaks, spot.number).map((peak) => ({ ...peak, matches: [] }));
  const components = spot.best.map((best) => {
    const own = (source) => rowsOf(source, spot.number).filter((row) => row.component === best.component);
    const sequence = sequences.get(best.protein);
    const named = (form) => {
      const letters = sequence.slice(form.start - 1, form.end);
      return { ...form, sequence: letters, name: `${letters} ${form.modifications}`.trim() };
    };
    const matches = own(data.matches).map((match) => ({ ...named(match), peak: peaks[match.peak] }));
    for (const match of matches) match.peak.matches.push(match);
    return {
      best, sequence, matches,
      style: styleOf(best),
      hits: spot.hits.filter((hit) => hit.component === best.component),
      unseen: own(data.unseen).map(named),
      chain: best.identified ? own(data.chains)[0] : undefined,
    };
  });
  for (const peak of peaks) {
    peak.hit = spot.best.find((hit) => hit.component === peak.component);
    peak.style = peak.hit ? styleOf(peak.hit)
      : peak.background ? "background" : peak.explanation ? "explained" : "unmatched";
  }
  return { peaks, components, profile: profileOf(spot) };
}

// The points of a sketch; see spectra/sketch.py. Heights are shares of the highest.
function profileOf(spot) {
  const [sketch] = rowsOf(data.profiles, spot.number);
  if (!sketch) return null;
  const [outline, traced, traces] = [sketch.outline, sketch.traced, sketch.traces]
    .map((text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)));
  const nCells = outline.length / 2, nTraced = traced.length / 2, nPoints = traces.length / nTraced;
  const width = (sketch.high_mz - sketch.low_mz) / nCells, height = (level) => (level / 255) ** 2;
  const traceOf = new Map(Array.from({ length: nTraced }, (_, n) =>
    [new DataView(traced.buffer).getUint16(2 * n, true), traces.subarray(n * nPoints, (n + 1) * nPoints)]));
  return Array.from({ length: nCells }, (_, cell) => {
    const from = sketch.low_mz + cell * width;
    const trace = [...traceOf.get(cell) ?? []].map((level, n) =>
      ({ mz: from + ((n + 0.5) * width) / nPoints, height: height(level) }));
    return { from, to: from + width, low: height(outline[2 * cell]), high: height(outline[2 * cell + 1]), trace };
  });
}
