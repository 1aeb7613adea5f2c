// Axes, and the plots of one component.

const MARGIN = { left: 46, right: 14, top: 12, bottom: 32 };
const PAIR_HEIGHT = 190;

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const scale = ([low, high], from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);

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
function plot({ width, height, across, up, title, below = "m/z", upTicks = ticks(up, 6).map((t) => [t, t]) }, marks) {
  const right = width - MARGIN.right, bottom = height - MARGIN.bottom + (below ? 0 : 14);
  const x = scale(across, MARGIN.left, right), y = scale(up, bottom, MARGIN.top);
  return svg("svg", { class: "plot", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title} by m/z` },
    upTicks.map(([at, label]) => [
      svg("line", { class: at ? "grid" : "axis", x1: MARGIN.left, x2: right, y1: y(at), y2: y(at) }),
      svg("text", { class: "tick", x: MARGIN.left - 6, y: y(at) }, label)]),
    ticks(across, width / 70).map((at) => svg("text", { x: x(at), y: bottom + 14 }, at)),
    below && svg("text", { x: (MARGIN.left + right) / 2, y: height - 4 }, below),
    svg("text", { transform: `translate(11 ${(MARGIN.top + bottom) / 2}) rotate(-90)` }, title),
    marks(x, y));
}

// Heights are on a square-root scale, so that small peaks show beside the tallest.
const rootTicks = (shares, sign = 1) => shares.map((share) => [sign * Math.sqrt(share / 100), share]);

function stick(style, x, from, to, tip) {
  const ends = { x1: x, x2: x, y1: from, y2: to };
  return svg("g", { class: style }, svg("title", {}, tip),
    svg("line", { class: "reach", ...ends }), svg("line", { class: "stick", ...ends }));
}

function correlation(a, b) {
  const centred = (values) => { const centre = mean(values); return values.map((value) => value - centre); };
  const product = (u, v) => mean(u.map((value, n) => value * v[n]));
  const [u, v] = [centred(a), centred(b)];
  return product(u, v) / Math.sqrt(product(u, u) * product(v, v));
}

function mirrorPlot({ matches, unseen, style }, width) {
  if (matches.some((match) => match.predicted_log_intensity === null))
    return note("This scorer uses no predicted intensities.");
  const forms = [...matches, ...unseen], seen = matches.filter(({ peak }) => peak.intensity > 0);
  const highest = Math.max(...forms.map((form) => form.predicted_log_intensity));
  const tallest = Math.max(...seen.map(({ peak }) => peak.intensity));
  const r = correlation(seen.map(({ peak }) => Math.log(peak.intensity)), seen.map((match) => match.predicted_log_intensity));
  const axes = { across: padded(forms.map((form) => form.mz), 20), up: [-1, 1], title: "% of tallest" };
  const upTicks = [...rootTicks([0, 25, 100]), ...rootTicks([25, 100], -1)];
  const figure = plot({ width, height: PAIR_HEIGHT, upTicks, ...axes }, (x, y) => {
    const predicted = (kind) => (form) =>
      stick(kind, x(form.mz), y(0), y(-Math.exp((form.predicted_log_intensity - highest) / 2)), form.name);
    return [unseen.map(predicted("unseen")), matches.map(predicted("predicted")),
      seen.map(({ mz, peak, name }) => stick(style, x(mz), y(0), y(Math.sqrt(peak.intensity / tallest)), name))];
  });
  const remark = !seen.length ? "The peak list has no intensities."
    : seen.length > 3 && isFinite(r) ? `Log intensities correlate at r = ${fixed(r, 2)}.` : "";
  return [legend([[style, "observed (up)"], ["predicted", "predicted (down)"], ["unseen", "likely, but not seen"]]),
    figure, note(remark)];
}

function errorPlot(spot, { matches, style }, width) {
  const asMeasured = ({ peak, mz }) => 1e6 * ((peak.mz + data.ions[spot.ion].shift) / mz - 1);
  const series = [
    { style: "before", label: "before calibration", errors: matches.map(asMeasured) },
    { style, label: "after calibration", errors: matches.map((match) => match.error_ppm) }];
  const axes = { across: padded(matches.map((match) => match.mz), 20), title: "ppm" };
  const up = padded([0, ...series.flatMap(({ errors }) => errors)], 2);
  const rms = (errors) => fixed(Math.sqrt(mean(errors.map((error) => error ** 2))), 1);
  return [legend(series.map(({ style, label, errors }) => [style, `${label}, RMS ${rms(errors)} ppm`])),
    plot({ width, height: PAIR_HEIGHT, up, ...axes }, (x, y) => series.map(({ style, label, errors }) =>
      errors.map((error, n) => svg("circle", { class: style, cx: x(matches[n].mz), cy: y(error), r: 3.2 },
        svg("title", {}, `${matches[n].name}: ${fixed(error, 1)} ppm ${label}`)))))];
}
