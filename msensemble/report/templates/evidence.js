// The cards of one spot. All but the unmatched peaks follow the chosen component.

const BLOCK = 10; // residues
const BLOCKS_PER_ROW = 3; // on paper, so many take the room of one row of a table

const HIT_COLUMNS = [
  { heading: "Candidate", style: "wide", cell: (hit) =>
    html("div", { title: hit.description }, accession(hit.protein), " ", faint(proteinName(hit))) },
  { heading: "Score", cell: (hit) => fixed(hit.score, 1) },
  { heading: "Expect", cell: (hit) => rough(hit.expect) },
  { heading: "Peptides", cell: (hit) => hit.matched_peptides },
  { heading: "Coverage", cell: (hit) => percent(hit.coverage) },
  { heading: "Intensity", cell: (hit) => percent(hit.intensity_explained) },
  { heading: "kDa", cell: (hit) => fixed(hit.mass / 1000, 1) },
  { heading: "pI", cell: (hit) => fixed(hit.pI, 1) },
];

function verdictCard(spot, components, component, onComponent) {
  const tab = ({ best, style }) => html("button",
    { class: style, "aria-pressed": best === component.best, onclick: () => onComponent(best.component) },
    dot(style), html("span", { class: "name" }, best.protein), " ",
    faint(!best.identified ? `rejected, q = ${qValue(best)}` : best.contaminant ? "contaminant" : best.relative > 0 && "or a relative"));
  return html("section", { class: `card verdict ${component?.style ?? spot.kind}` },
    html("a", { class: "back", href: "#", onclick: () => (byId("list").scrollIntoView(), false) }, "↑ Spots"),
    html("h2", {}, spot.spectrum, spot.sample_name && ` · ${spot.sample_name}`),
    spot.sample_notes && html("p", { class: "notes" }, spot.sample_notes),
    components.length > 1 && html("div", { class: "tabs", role: "group", "aria-label": "Components" }, components.map(tab)),
    component ? [verdictOf(spot, component), table(HIT_COLUMNS, component.hits, (hit) => (hit.rank === 1 ? "best" : ""))]
      : paragraph(html("b", {}, spot.status === "failed" ? "Failed: " : "Not identified: "), `${spot.message}.`),
    spot.tolerance_ppm !== null && note(`Searched as ${spot.searched_as}. ${calibrationWords(spot)}`));
}

function sequenceCard({ best, sequence, matches, style, chain }, peaks, mostRows) {
  const marks = Array(sequence.length).fill("");
  if (chain) {
    marks.fill("s", 0, chain.start - 1).fill("s", chain.end);
    for (const peak of peaks)
      if (peak.protein === best.protein && peak.start && peak.kind !== "substitution") marks.fill("u", peak.start - 1, peak.end);
  }
  for (const match of matches) marks.fill("mark", match.start - 1, match.end);
  const starts = Array.from({ length: Math.ceil(sequence.length / BLOCK) }, (_, n) => BLOCK * n);
  const isCut = starts.length > BLOCKS_PER_ROW * mostRows;
  const shown = !isCut ? starts
    : starts.filter((start) => marks.slice(start, start + BLOCK).includes("mark")).slice(0, BLOCKS_PER_ROW * mostRows);
  const block = (start) => html("span", { "data-first": start + 1 }, [...sequence.slice(start, start + BLOCK)]
    .map((letter, n) => (marks[start + n] ? html(marks[start + n], {}, letter) : letter)));
  return card("coverage", `Sequence of ${best.protein}: ${percent(best.coverage)} covered`,
    html("div", { class: `sequence ${style}` }, shown.map(block)),
    note("Bold residues are in matched peptides. ", marks.includes("u") && "Dotted ones are in other explained peaks. ",
      marks.includes("s") && "Struck ones are not in the mature chain. ",
      isCut && `Of ${sequence.length} residues, this shows only ${counted(shown.length, "stretch", "stretches")} with matches.`),
    chain && note(chainWords({ chain, best, sequence })));
}

// On paper a long table keeps its tallest peaks, in their order.
function tallestOf(rows, most, peakOf, file) {
  const kept = new Set([...rows].sort((a, b) => peakOf(b).intensity - peakOf(a).intensity).slice(0, most));
  return [rows.filter((row) => kept.has(row)),
    rows.length > most && note(`Only the tallest ${most} are printed; ${file} has all.`)];
}

// A row is a peptide mass, as `matched_peptides` counts them. Forms of equal mass share it.
function peptideCard(spot, { best, matches }, massOf, mostRows) {
  const byMass = new Map();
  for (const match of matches) byMass.set(match.mz, [...byMass.get(match.mz) ?? [], match]);
  const [rows, cutNote] = tallestOf([...byMass.values()], mostRows, ([match]) => match.peak, "peptides.tsv");
  const form = (match, n) => html("div", {}, n > 0 && faint("or "), html("span", { class: "place" }, residues(match)), " ",
    html("span", { class: "letters" }, match.sequence), " ", faint(match.modifications));
  return card("peptides", `${counted(best.matched_peptides, "peptide")} of ${best.protein}`, table([
    { heading: "Residues and peptide", style: "wide", cell: (forms) => forms.map(form) },
    { heading: "Missed", cell: ([match]) => match.missed_cleavages },
    { heading: `Measured ${data.ions[spot.ion].words}`, cell: ([match]) => massOf(match.peak) },
    { heading: "Calculated [M+H]+", cell: ([match]) => mass(match.mz, spot) },
    { heading: "ppm after calibration", cell: ([match]) => fixed(match.error_ppm, 1) },
    { heading: "Intensity", cell: ([match]) => height(match.peak) },
  ], rows), cutNote);
}

function unmatchedCard(spot, peaks, massOf, mostRows) {
  const others = peaks.filter((peak) => !peak.hit && !peak.background);
  const background = peaks.filter((peak) => peak.style === "background");
  const nExplained = others.filter((peak) => peak.explanation).length;
  const isAnalysed = "explanation" in data.peaks.columns;
  const columns = present([
    { heading: "Measured", cell: massOf },
    { heading: "Intensity", cell: height },
    isAnalysed && [
      { heading: "Explanation", style: "wide", cell: (peak) => (peak.explanation ? peakWords(peak, spot) : "") },
      { heading: "ppm after calibration", cell: (peak) => fixed(peak.error_ppm, 1) }]]);
  // On paper they stand in two columns.
  const [rows, cutNote] = tallestOf(others, mostRows, (peak) => peak, "peaks.tsv");
  const half = Math.ceil(rows.length / 2), parts = mostRows < Infinity ? [rows.slice(0, half), rows.slice(half)] : [rows];
  const counts = [nExplained > 0 && `${nExplained} explained otherwise`, `${others.length - nExplained} unexplained`];
  return peaks.length > 0 && card("unmatched", `Unmatched peaks: ${present(counts).join(", ")}`,
    html("div", { class: "halves" }, parts.filter((part) => part.length).map((part) => table(columns, part))), cutNote,
    background.length > 0 && html("details", { class: "on-screen" },
      html("summary", {}, counted(background.length, "background peak")), table(columns, background)));
}

// `view` has the spot, its component and the zoom. `layout` has the width and the longest table.
function evidenceCards(view, { width, isPaired, mostRows = Infinity }, onComponent) {
  const { spot } = view, evidence = evidenceOf(spot), { peaks, components } = evidence;
  const component = components.find(({ best }) => best.component === view.component);
  const { element, showPeak } = spectrumCard(spot, evidence, width, view);
  const massOf = (peak) =>
    html("button", { class: "mass", title: "Show in the spectrum", onclick: () => showPeak(peak) }, mass(peak.mz, spot));
  const half = isPaired ? (width - 48) / 2 : width;
  return present([
    verdictCard(spot, components, component, onComponent), element,
    component?.matches.length > 0 && [
      html("div", { class: "pair" },
        card("prediction", "Observed against predicted", mirrorPlot(component, half)),
        card("errors", "Mass errors", errorPlot(spot, component, half))),
      sequenceCard(component, peaks, mostRows), peptideCard(spot, component, massOf, mostRows)],
    unmatchedCard(spot, peaks, massOf, mostRows)]);
}
