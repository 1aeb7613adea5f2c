// The picked peaks above the raw profile, with one zoom for both.

const HEADROOM = 1.22; // above the tallest peak, for its label
const LETTER_WIDTH = 5.7, LINE_HEIGHT = 11, LONGEST_LABEL = 26;
const NARROWEST_VIEW = 4, PEAK_VIEW = [-5, 10]; // Da
const SHORTEST_DRAG = 8; // pixels

// Labels the tallest peaks for which there is room: the mass, and below it what the peak is.
function peakLabels(spot, peaks, x, top, width) {
  const taken = peaks.map((peak) => ({ x: x(peak.mz), reach: 0, top: top(peak), bottom: Infinity }));
  const isFree = (box) => box.x - box.reach > MARGIN.left - 4 && box.x + box.reach < width && taken.every((other) =>
    Math.abs(other.x - box.x) > other.reach + box.reach || other.top >= box.bottom || other.bottom <= box.top);
  const byHeight = [...peaks].sort((a, b) => b.isChosen - a.isChosen || a.background - b.background || top(a) - top(b));
  return byHeight.map((peak) => {
    const words = peak.hit ? peak.matches.slice(0, 1).map(residues).join("") : peak.explanation ?? "";
    const short = words.length > LONGEST_LABEL ? `${words.slice(0, LONGEST_LABEL - 1)}…` : words;
    for (const lines of [[mass(peak.mz, spot), short].filter(Boolean), [mass(peak.mz, spot)]]) {
      const reach = 1 + (LETTER_WIDTH * Math.max(...lines.map((line) => line.length))) / 2;
      const box = { x: x(peak.mz), reach, top: top(peak) - 2 - LINE_HEIGHT * lines.length, bottom: top(peak) - 2 };
      if (!isFree(box)) continue;
      taken.push(box);
      return lines.map((line, n) =>
        svg("text", { class: `label ${peak.style}`, x: box.x, y: box.top + LINE_HEIGHT * (n + 1) - 2 }, line));
    }
    return null;
  });
}

function peakPlot(spot, peaks, axes) {
  const hasHeights = peaks.every((peak) => peak.intensity !== null);
  const tallest = Math.max(0, ...peaks.map((peak) => peak.intensity)) || 1;
  const share = (peak) => (hasHeights ? Math.sqrt(Math.max(peak.intensity, 0) / tallest) : peak.hit ? 1 : 0.5);
  const upwards = hasHeights ? { title: "% of tallest", upTicks: rootTicks([0, 5, 25, 50, 100]) }
    : { title: "no intensities", upTicks: [[0, ""]] };
  return plot({ height: 230, up: [0, HEADROOM], ...axes, ...upwards }, (x, y) => [
    peaks.map((peak) => stick(peak.style + (peak.isChosen ? "" : " thin"),
      x(peak.mz), y(0), y(share(peak)), `${mass(peak.mz, spot)}: ${peakWords(peak, spot)}`)),
    peakLabels(spot, peaks, x, (peak) => y(share(peak)), axes.width)]);
}

// A cell is a band from its lowest to its highest point, or a line where it was traced and is wide enough.
function profilePlot(profile, peaks, axes) {
  const [from, to] = axes.across, isInView = ({ mz }) => mz >= from && mz <= to;
  const cells = profile.filter((cell) => cell.to > from && cell.from < to);
  const isClose = cells.length < axes.width / 4;
  const isTraced = (cell) => isClose && cell.trace.length > 0;
  const floor = Math.min(...cells.map((cell) => cell.low));
  const span = Math.max(...cells.map((cell) => cell.high)) - floor || 1;
  return plot({ height: 150, up: [0, 1], title: "raw profile", upTicks: rootTicks([0, 25, 100]), ...axes }, (x, y) => {
    const up = (height) => y(Math.sqrt(Math.max(height - floor, 0) / span)).toFixed(1);
    const at = (mz) => x(Math.min(Math.max(mz, from), to)).toFixed(1);
    const bands = cells.filter((cell) => !isTraced(cell)).map((cell) =>
      `M${at(cell.from)} ${up(cell.low)}V${up(cell.high)}H${at(cell.to)}V${up(cell.low)}z`);
    const lines = cells.flatMap((cell, n) => (!isTraced(cell) ? [] : cell.trace.filter(isInView).map((point, k) =>
      `${k || (n && isTraced(cells[n - 1]) && cells[n - 1].trace.some(isInView)) ? "L" : "M"}${at(point.mz)} ${up(point.height)}`)));
    return [svg("path", { class: isClose ? "band" : "band dense", d: bands.join("") }),
      svg("path", { class: "trace", d: lines.join("") }),
      peaks.map((peak) => svg("path", { class: `picked ${peak.style}`, d: `M${at(peak.mz)} ${y(0) + 4}V${y(isClose ? 1 : 0)}` }))];
  });
}

// One finger or the mouse marks a range, two fingers stretch it, and a tap points at a peak.
function followGestures(frame, { range, onRange, onTap }) {
  const pointers = new Map(), band = html("div", { class: "marked", hidden: "" });
  let start, isPinch;
  const pixel = (event) => event.clientX - frame.getBoundingClientRect().left;
  const mzAt = (at) => scale([MARGIN.left, frame.clientWidth - MARGIN.right], ...start)(at);
  frame.append(band);
  frame.onpointerdown = (event) => {
    if (event.button) return;
    frame.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, { down: pixel(event), now: pixel(event) });
    [start, isPinch] = [range(), pointers.size > 1];
  };
  frame.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return;
    pointers.get(event.pointerId).now = pixel(event);
    const [one, other] = pointers.values();
    band.hidden = isPinch;
    band.style.left = `${Math.min(one.down, one.now)}px`;
    band.style.width = `${Math.abs(one.now - one.down)}px`;
    if (other && (other.now - one.now) * (other.down - one.down) > 0) {
      const held = scale([one.now, other.now], mzAt(one.down), mzAt(other.down));
      onRange([held(MARGIN.left), held(frame.clientWidth - MARGIN.right)]);
    }
  };
  frame.onpointerup = frame.onpointercancel = (event) => {
    const pointer = pointers.get(event.pointerId);
    pointers.delete(event.pointerId);
    band.hidden = true;
    if (!pointer || isPinch || event.type === "pointercancel") return;
    if (Math.abs(pointer.now - pointer.down) < SHORTEST_DRAG) onTap(mzAt(pointer.now));
    else onRange([pointer.down, pointer.now].map(mzAt).sort((a, b) => a - b));
  };
}

// `view.range` is the zoom, which outlasts the card. Gives the card, and a way to zoom to a peak.
function spectrumCard(spot, { peaks, components, profile }, width, view) {
  for (const peak of peaks) peak.isChosen = peak.component === view.component;
  const ends = profile ? [profile[0].from, profile.at(-1).to] : [];
  if (!peaks.length && !profile) return {};
  const whole = padded([...peaks.map((peak) => peak.mz), ...ends], 20), range = () => view.range ?? whole;
  const plots = html("div"), frame = html("div", { class: "zoomable" }, plots);
  const readout = html("p", { class: "readout", "aria-live": "polite" });

  function draw() {
    const across = range(), shown = peaks.filter((peak) => peak.mz >= across[0] && peak.mz <= across[1]);
    const axes = { width, across, below: "m/z as measured" };
    plots.replaceChildren(...present([peakPlot(spot, shown, profile ? { ...axes, below: "" } : axes),
      profile && profilePlot(profile, shown, axes)]));
  }
  function zoomTo([from, to]) {
    const span = Math.min(Math.max(to - from, NARROWEST_VIEW), whole[1] - whole[0]);
    const low = Math.min(Math.max((from + to - span) / 2, whole[0]), whole[1] - span);
    view.range = [low, low + span];
    draw();
  }
  const point = (peak) => readout.replaceChildren(dot(peak.style), html("b", {}, mass(peak.mz, spot)), ` ${peakWords(peak, spot)}`);
  const nearest = (mz) => peaks.reduce((a, b) => (Math.abs(a.mz - mz) <= Math.abs(b.mz - mz) ? a : b));
  // `shares` are the new ends, with 0 and 1 for the present ones.
  const control = (sign, label, shares) => html("button", { "aria-label": label, title: label,
    onclick: () => zoomTo(shares ? shares.map(scale([0, 1], ...range())) : whole) }, sign);
  followGestures(frame, { range, onRange: zoomTo, onTap: (mz) => peaks.length && point(nearest(mz)) });
  frame.ondblclick = () => zoomTo(whole);
  draw();

  const count = (style) => peaks.filter((peak) => peak.style === style).length;
  const entries = [
    ...components.map(({ style, best }) => [style, best.protein + (best.identified ? "" : " (not identified)")]),
    ...Object.entries({ explained: "explained otherwise", unmatched: "unexplained", background: "background" })
      .filter(([style]) => count(style)).map(([style, label]) => [style, `${count(style)} ${label}`])];
  const element = card("spectrum", `Spectrum: ${counted(peaks.length, "peak")} in the mass range`,
    html("div", { class: "toolbar" }, legend(entries), html("div", { class: "controls" },
      control("+", "Zoom in", [1 / 3, 2 / 3]), control("−", "Zoom out", [-1, 2]),
      control("‹", "Lower masses", [-0.5, 0.5]), control("›", "Higher masses", [0.5, 1.5]),
      control("All", "Whole spectrum"))),
    frame, readout,
    note("Heights are on a square-root scale. ", components.length > 0 && "Thick peaks are those of the protein above. ",
      profile && `The raw profile${data.has_replicates ? ", of the replicate with most peaks," : ""} is reduced: a line near peaks, and elsewhere a band from the lowest to the highest point. `,
      html("span", { class: "on-screen" }, "Drag or pinch to zoom. Click or tap a peak to read it.")));
  const showPeak = (peak) => {
    zoomTo(PEAK_VIEW.map((offset) => peak.mz + offset));
    point(peak);
    element.scrollIntoView();
  };
  return { element, showPeak };
}
