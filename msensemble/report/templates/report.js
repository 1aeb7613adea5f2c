"use strict";
// Draws the chosen spot. Text from the data only ever becomes text nodes, never markup.

const data = JSON.parse(document.getElementById("data").textContent);
const sequences = new Map(data.sequences);
const spotTable = document.getElementById("spots");
const panel = document.getElementById("spot");

function rowsOf({ starts, columns }, spot) {
  return Array.from({ length: starts[spot + 1] - starts[spot] }, (_, row) =>
    Object.fromEntries(Object.entries(columns).map(([name, all]) => [name, all[starts[spot] + row]])));
}

const builder = (namespace) => (tag, attributes = {}, ...children) => {
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat());
  return element;
};
const html = builder(document.body.namespaceURI);
const svg = builder("http://www.w3.org/2000/svg");

const fixed = (value, digits) => (value === null ? "" : value.toFixed(digits));
const percent = (share) => (share === null ? "" : `${Math.round(100 * share)}%`);
const rough = (value) => (value && value < 1e-3 ? value.toExponential(1) : `${+value?.toPrecision(2)}`);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const dot = (kind) => html("i", { class: `dot ${kind}` });
const note = (text) => html("p", { class: "note" }, text);
const card = (title, ...content) => html("section", { class: "card" }, html("h3", {}, title), ...content);
const legend = (entries) =>
  html("ul", { class: "legend" }, entries.map(([kind, label]) => html("li", {}, dot(kind), label)));

// A column is [heading, cell of a row, class].
function table(columns, rows) {
  const line = (tag, content, kind = "") => html("tr", { class: kind },
    columns.map((column) => html(tag, { class: column[2] ?? "number" }, content(column))));
  return html("div", { class: "scroll" }, html("table", {},
    line("th", ([heading]) => heading),
    rows.map((row) => line("td", ([, cell]) => cell(row), row.rank === 1 ? "best" : ""))));
}

// Plots

const MARGIN = { left: 50, right: 16, top: 18, bottom: 34 };

function ticks([low, high], count) {
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= count);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => +((first + n) * step).toPrecision(9));
}

function padded(values, least) {
  const low = Math.min(...values), high = Math.max(...values), room = Math.max(0.05 * (high - low), least);
  return [low - room, high + room];
}

// Axes with m/z across. `marks` is given the two scales and returns what to draw.
function plot({ width, height, across, up, title, upTicks = ticks(up, 6).map((t) => [t, t]) }, marks) {
  const right = width - MARGIN.right, bottom = height - MARGIN.bottom;
  const scale = ([low, high], from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);
  const x = scale(across, MARGIN.left, right), y = scale(up, bottom, MARGIN.top);
  return svg("svg", { class: "plot", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title} by m/z` },
    upTicks.flatMap(([at, label]) => [
      svg("line", { class: at ? "grid" : "axis", x1: MARGIN.left, x2: right, y1: y(at), y2: y(at) }),
      svg("text", { class: "tick", x: MARGIN.left - 6, y: y(at) }, label)]),
    ticks(across, width / 70).map((at) => svg("text", { x: x(at), y: bottom + 15 }, at)),
    svg("text", { x: (MARGIN.left + right) / 2, y: height - 4 }, "m/z"),
    svg("text", { transform: `translate(11 ${(MARGIN.top + bottom) / 2}) rotate(-90)` }, title),
    marks(x, y));
}

// Heights are on a square-root scale, so that small peaks show beside the tallest.
const rootTicks = (sign) => [0, 5, 25, 50, 100].map((share) => [sign * Math.sqrt(share / 100), share]);

function stick(kind, x, from, to, tip) {
  const ends = { x1: x, x2: x, y1: from, y2: to };
  return svg("g", { class: kind }, svg("title", {}, tip),
    svg("line", { class: "reach", ...ends }), svg("line", { class: "stick", ...ends }));
}

// Labels the tallest peaks for which there is room.
function labels(peaks, x, top) {
  const placed = [];
  for (const peak of [...peaks].sort((a, b) => top(a) - top(b))) {
    const at = x(peak.calibrated_mz), reach = 3.2 * peak.label.length;
    const collides = (other) =>
      Math.abs(other.at - at) < reach + (top(peak) - top(other.peak) < 12 ? other.reach : 0);
    if (!placed.some(collides)) placed.push({ peak, at, reach });
  }
  return placed.map(({ peak, at }) => svg("text", { class: `label ${peak.kind}`, x: at, y: top(peak) - 4 }, peak.label));
}

function spectrumPlot(peaks, width, range) {
  const across = range ?? padded(peaks.map((peak) => peak.calibrated_mz), 20);
  const shown = peaks.filter((peak) => peak.calibrated_mz >= across[0] && peak.calibrated_mz <= across[1]);
  const hasHeights = peaks[0].intensity !== null;
  const tallest = Math.max(...shown.map((peak) => peak.intensity)) || 1;
  const height = (peak) => (hasHeights ? Math.sqrt(Math.max(peak.intensity, 0) / tallest) : peak.component ? 1 : 0.5);
  const axis = hasHeights ? { title: "% of tallest", upTicks: rootTicks(1) } : { title: "no intensities", upTicks: [[0, ""]] };
  const figure = plot({ width, height: 240, across, up: [0, 1], ...axis }, (x, y) => [
    ...shown.map((peak) => stick(peak.kind, x(peak.calibrated_mz), y(0), y(height(peak)), peak.tip)),
    ...labels(shown.filter((peak) => range || peak.component), x, (peak) => y(height(peak)))]);

  const pixel = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(figure.getScreenCTM().inverse()).x;
  const mz = (at) => across[0] + ((at - MARGIN.left) / (width - MARGIN.left - MARGIN.right)) * (across[1] - across[0]);
  figure.onpointerdown = (down) => {
    const band = figure.appendChild(svg("rect", { height: 240 - MARGIN.bottom }));
    const span = (event) => [pixel(down), pixel(event)].sort((a, b) => a - b);
    figure.setPointerCapture(down.pointerId);
    figure.onpointermove = (event) => {
      const [from, to] = span(event);
      band.setAttribute("x", from);
      band.setAttribute("width", to - from);
    };
    figure.onpointerup = (event) => {
      const [from, to] = span(event);
      figure.replaceWith(spectrumPlot(peaks, width, to - from > 4 ? [mz(from), mz(to)] : undefined));
    };
  };
  return figure;
}

function correlation(a, b) {
  const centred = (values) => { const centre = mean(values); return values.map((value) => value - centre); };
  const product = (u, v) => mean(u.map((value, n) => value * v[n]));
  const [u, v] = [centred(a), centred(b)];
  return product(u, v) / Math.sqrt(product(u, u) * product(v, v));
}

function mirrorPlot({ matches, unseen, kind }, width) {
  if (matches.some((match) => match.predicted_log_intensity === null))
    return [note("This scorer uses no predicted intensities.")];
  const forms = [...matches, ...unseen], seen = matches.filter((match) => match.intensity > 0);
  const highest = Math.max(...forms.map((form) => form.predicted_log_intensity));
  const tallest = Math.max(...seen.map((match) => match.intensity));
  const r = correlation(seen.map((match) => Math.log(match.intensity)), seen.map((match) => match.predicted_log_intensity));
  const axes = { across: padded(forms.map((form) => form.mz), 20), up: [-1, 1], title: "% of tallest" };
  const upTicks = [...rootTicks(1), ...rootTicks(-1)].filter(([, share]) => [0, 25, 100].includes(share));
  const figure = plot({ width, height: 240, upTicks, ...axes }, (x, y) => {
    const predicted = (style) => (form) =>
      stick(style, x(form.mz), y(0), y(-Math.exp((form.predicted_log_intensity - highest) / 2)), form.name);
    return [...unseen.map(predicted("unseen")), ...matches.map(predicted("predicted")),
      ...seen.map((match) => stick(kind, x(match.mz), y(0), y(Math.sqrt(match.intensity / tallest)), match.name))];
  });
  const remark = !seen.length ? "The peak list has no intensities."
    : seen.length > 3 && isFinite(r) ? `Log intensities correlate at r = ${r.toFixed(2)} over ${seen.length} peaks.` : "";
  return [legend([[kind, "observed"], ["predicted", "predicted"], ["unseen", "likely, but not seen"]]), figure, note(remark)];
}

function errorPlot({ matches, kind }, width) {
  const series = [["before", "as measured", matches.map((match) => 1e6 * (match.observed_mz / match.mz - 1))],
    [kind, "calibrated", matches.map((match) => match.error_ppm)]];
  const axes = { across: padded(matches.map((match) => match.mz), 20), title: "ppm" };
  const up = padded([0, ...series.flatMap(([, , errors]) => errors)], 2);
  const rms = (errors) => Math.sqrt(mean(errors.map((error) => error ** 2))).toFixed(1);
  return [legend(series.map(([style, label, errors]) => [style, `${label}, RMS ${rms(errors)} ppm`])),
    plot({ width, height: 240, up, ...axes }, (x, y) => series.flatMap(([style, , errors]) => errors.map((error, n) =>
      svg("circle", { class: style, cx: x(matches[n].mz), cy: y(error), r: 3.2 },
        svg("title", {}, `${matches[n].name}: ${error.toFixed(1)} ppm`)))))];
}

function coverage({ sequence, matches, kind }) {
  const covered = new Uint8Array(sequence.length);
  for (const match of matches) covered.fill(1, match.start - 1, match.end);
  const blocks = html("div", { class: `sequence ${kind}` });
  for (let start = 0; start < sequence.length; start += 10) {
    const letters = [...sequence.slice(start, start + 10)];
    blocks.append(html("span", { title: `${start + 1}–${start + letters.length}` },
      letters.map((letter, n) => (covered[start + n] ? html("mark", {}, letter) : letter))));
  }
  return blocks;
}

// The chosen spot

const HIT_COLUMNS = [
  ["Protein", (hit) => html("div", { title: hit.description }, `${hit.protein} `, html("span", { class: "faint" },
    hit.description, hit.group && ` (the same masses: ${hit.group.replaceAll(";", ", ")})`)), "protein"],
  ["Score", (hit) => fixed(hit.score, 1)],
  ["Expect", (hit) => rough(hit.expect)],
  ["Peptides", (hit) => hit.matched_peptides],
  ["Coverage", (hit) => percent(hit.coverage)],
  ["Intensity", (hit) => percent(hit.intensity_explained)],
  ["kDa", (hit) => fixed(hit.mass / 1000, 1)],
  ["pI", (hit) => fixed(hit.pI, 1)],
];
const MATCH_COLUMNS = [
  ["Residues", (match) => `${match.start}–${match.end}`],
  ["Peptide", (match) => [`${match.sequence} `, html("span", { class: "faint" }, match.modifications)], ""],
  ["Missed", (match) => match.missed_cleavages],
  ["m/z", (match) => fixed(match.mz, 4)],
  ["Measured", (match) => fixed(match.observed_mz, 4)],
  ["Error, ppm", (match) => fixed(match.error_ppm, 1)],
  ["Intensity", (match) => (match.intensity === null ? "" : +match.intensity.toPrecision(4))],
  ["Predicted, ln", (match) => fixed(match.predicted_log_intensity, 2)],
];

function componentsOf(spot) {
  const hits = rowsOf(data.hits, spot);
  return hits.filter((hit) => hit.rank === 1).map((best) => {
    const own = (rows) => rows.filter((row) => row.component === best.component);
    const sequence = sequences.get(best.protein);
    const forms = (source) => own(rowsOf(source, spot)).map((form) => {
      const letters = sequence.slice(form.start - 1, form.end);
      return { ...form, sequence: letters, name: `${letters} ${form.modifications}`.trim() };
    });
    const kind = `component-${best.component}`;
    return { best, kind, sequence, hits: own(hits), matches: forms(data.matches), unseen: forms(data.unseen) };
  });
}

function spectrumCard(spot, components, width) {
  const matchAt = new Map(components.flatMap(({ matches }) => matches.map((match) => [match.observed_mz, match])));
  const peaks = rowsOf(data.peaks, spot).map((peak) => {
    const match = matchAt.get(peak.mz);
    const kind = peak.component ? `component-${peak.component}` : peak.background ? "background" : "unmatched";
    const label = match ? `${match.start}–${match.end}` : peak.calibrated_mz.toFixed(2);
    return { ...peak, kind, label, tip: `m/z ${peak.calibrated_mz}: ${match?.name ?? kind}` };
  });
  if (!peaks.length) return [];
  const named = components.map(({ kind, best }) => [kind, best.protein + (best.identified ? "" : " (not significant)")]);
  const counted = [...named, ["unmatched", "unmatched"], ["background", "background"]]
    .map(([kind, label]) => [kind, `${label}: ${peaks.filter((peak) => peak.kind === kind).length}`]);
  return card("Spectrum", legend(counted), spectrumPlot(peaks, width),
    note("Picked peaks, calibrated. Labels give the residues matched. Drag to zoom; click to zoom out."));
}

function show(spot, chosen = 0) {
  const { name, kind, verdict, calibration } = data.spots[spot];
  const components = componentsOf(spot), component = components[chosen];
  const width = Math.max(panel.clientWidth - 34, 300), half = innerWidth > 1250 ? (width - 48) / 2 : width;
  const tabs = components.length < 2 ? [] : components.map((other, n) => Object.assign(
    html("button", { class: other.kind, "aria-pressed": n === chosen }, dot(other.kind), other.best.protein),
    { onclick: () => show(spot, n) }));
  panel.replaceChildren(...[
    html("section", { class: `card verdict ${kind}` }, html("h2", {}, name), html("p", {}, verdict),
      html("div", { class: "tabs" }, tabs), component ? table(HIT_COLUMNS, component.hits) : []),
    spectrumCard(spot, components, width),
    component?.matches.length ? [
      html("div", { class: "pair" },
        card("Observed against predicted", mirrorPlot(component, half)),
        card("Mass errors", errorPlot(component, half), note(calibration))),
      card(`Sequence coverage of ${component.best.protein}: ${percent(component.best.coverage)}`, coverage(component)),
      card("Matched peptides", table(MATCH_COLUMNS, component.matches))] : [],
  ].flat());
  for (const element of document.querySelectorAll(".chosen")) element.classList.remove("chosen");
  for (const element of document.querySelectorAll(`[data-spot="${spot}"]`)) element.classList.add("chosen");
}

// Choosing, sorting and filtering

const rows = [...spotTable.tBodies[0].rows];
const firstSpot = Math.max(data.spots.findIndex(({ kind }) => ["identified", "mixture"].includes(kind)), 0);
const current = () => (data.spots[location.hash.slice(1) - 1] ? location.hash.slice(1) - 1 : firstSpot);
const choose = (element) => { if (element) location.hash = +element.dataset.spot + 1; };

function showCurrent() {
  show(current());
  // scrollIntoView would move the whole page too.
  for (const element of document.querySelectorAll(".chosen")) {
    const list = element.closest(".scroll, #plates"), [inner, outer] = [element, list].map((e) => e.getBoundingClientRect());
    const headings = list.querySelector("thead")?.offsetHeight ?? 0;
    list.scrollTop += Math.min(inner.top - outer.top - headings, Math.max(inner.bottom - outer.bottom, 0));
  }
}
onhashchange = showCurrent;
new ResizeObserver(showCurrent).observe(document.querySelector("header"));
document.querySelector("nav").onclick = (event) => choose(event.target.closest("[data-spot]"));
onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || event.altKey || event.metaKey || event.target.matches("input")) return;
  const listed = [...spotTable.querySelectorAll("[data-spot]:not(.filtered)")];
  choose(listed[listed.indexOf(rows[current()]) + step]);
};

const headings = [...spotTable.tHead.rows[0].cells];
headings.forEach((heading, column) => heading.onclick = () => {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const compare = heading.matches(".number") ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const keyed = rows.map((row) => [row.cells[column].textContent, row]);
  keyed.sort(([a], [b]) => !a - !b || sign * compare(a, b));
  spotTable.tBodies[0].replaceChildren(...keyed.map(([, row]) => row));
  for (const other of headings) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
});

document.getElementById("filter").oninput = ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  // "identified" is a status, and must not find the rows that say "not identified".
  const byStatus = rows.map(({ dataset }) => [dataset.status, dataset.kind].includes(wanted));
  const passes = wanted === "identified" ? byStatus : rows.map(({ cells }, spot) =>
    byStatus[spot] || `${cells[0].textContent} ${cells[1].textContent}`.toLowerCase().includes(wanted));
  for (const element of document.querySelectorAll("[data-spot]"))
    element.classList.toggle("filtered", !passes[element.dataset.spot]);
};
