// The list of spots, sorted and filtered; and the same spots as a table for the summary.

const byText = new Intl.Collator("en", { numeric: true }).compare;
const byNumber = (a, b) => a - b;
// Each key is of a row's first hit. A row that has none comes last, whichever way it is sorted.
const SORT_KEYS = {
  spot: { of: ({ spot }) => spot.number, compare: byNumber },
  protein: { of: ({ hits }) => hits[0]?.protein, compare: byText },
  expect: { of: ({ lead }) => lead?.expect, compare: byNumber },
  peptides: { of: ({ lead }) => lead?.matched_peptides, compare: byNumber },
  coverage: { of: ({ lead }) => lead?.coverage, compare: byNumber },
};

const holds = (wanted, ...texts) => texts.join(" ").toLowerCase().includes(wanted);
const isSought = (hit, wanted) => holds(wanted, hit.protein, proteinName(hit), taxonOf(hit), hit.group, ...tagsOf(hit));

// A row has its spot, the `hits` that it names, and the `lead` whose figures it shows.
function filteredRows(wanted) {
  // "identified" is a status, and must not find the rows that say "not identified".
  const isStatus = ["identified", "not identified"].includes(wanted);
  return spots.flatMap((spot) => {
    const sought = wanted && !isStatus ? spot.found.filter((hit) => isSought(hit, wanted)) : [];
    if (sought.length) return { spot, hits: sought, lead: sought[0] };
    const passes = isStatus ? spot.status === wanted
      : [spot.status, data.kind_words[spot.kind]].includes(wanted) || holds(wanted, spot.spectrum, spot.sample_name, spot.sample_notes);
    return passes ? { spot, hits: spot.found, lead: leadingHit(spot) } : [];
  });
}

function sortedRows(rows, key, sign) {
  const { of, compare } = SORT_KEYS[key];
  return rows.sort((a, b) => {
    const [first, second] = [of(a), of(b)];
    return first === undefined || second === undefined
      ? (first === undefined) - (second === undefined) : sign * compare(first, second);
  });
}

function listRow({ spot, hits, lead }, wanted, href) {
  const line = (hit) => {
    const member = wanted && !holds(wanted, hit.protein) && groupOf(hit).find((name) => holds(wanted, name));
    return html("div", {}, member && `${member}, in the group of `, proteinLine(hit));
  };
  const figures = lead ? [rough(lead.expect), lead.matched_peptides, percent(lead.coverage)] : ["", "", ""];
  return html("tr", { "data-spot": spot.number, "data-component": lead?.component ?? "", class: hits.length ? "" : "faint" },
    html("td", {}, html("a", { href, tabindex: -1 }, dot(spot.kind), spot.spectrum),
      spot.sample_name && html("div", { class: "own-name" }, spot.sample_name)),
    html("td", {}, hits.length ? hits.map(line) : spot.status),
    figures.map((figure) => html("td", { class: "number" }, figure)));
}

// Gives the rows that are now listed.
function drawList({ filter, sort, sign }, addressOf) {
  const wanted = filter.trim().toLowerCase(), rows = sortedRows(filteredRows(wanted), sort, sign);
  byId("spots").tBodies[0].replaceChildren(...rows.map((row) => listRow(row, wanted, addressOf(row.spot, row.lead?.component))));
  byId("count").textContent = (wanted ? `${rows.length} of ` : "") + counted(spots.length, "spot");
  for (const heading of document.querySelectorAll("[data-sort]")) {
    heading.removeAttribute("aria-sort");
    if (heading.dataset.sort === sort) heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  }
  const listed = new Set(rows.map(({ spot }) => spot.number));
  for (const well of document.querySelectorAll(".plate [data-spot]"))
    well.classList.toggle("filtered", !listed.has(+well.dataset.spot));
  return rows;
}

// A row for each identified protein, and for each spot that has none.
function summaryTable() {
  const rows = spots.flatMap((spot) => (spot.found.length ? spot.found : [null]).map((hit, n) => ({ spot, hit, isFirst: !n })));
  const ofHit = (cell) => ({ hit }) => hit && cell(hit);
  // The summary's opening names the taxon. If there is only one, the rows need not repeat it.
  const taxa = new Set(rows.map(({ hit }) => hit && !hit.contaminant && taxonOf(hit)).filter(Boolean));
  const protein = (hit) => [proteinLine(hit, accession(hit.protein), taxa.size > 1 && taxonOf(hit)),
    hit.group && faint(`, or ${counted(groupOf(hit).length, "other")} of its group`)];
  return table([
    { heading: "Spot", style: "spot-name", cell: ({ spot, isFirst }) => isFirst &&
      [spot.spectrum, spot.sample_name && [" ", html("b", {}, spot.sample_name)], spot.sample_notes && html("div", { class: "faint" }, spot.sample_notes)] },
    { heading: "Protein", style: "wide", cell: ({ spot, hit }) => (hit ? protein(hit) : faint(spot.status)) },
    { heading: "Peptides", cell: ofHit((hit) => hit.matched_peptides) },
    { heading: "Coverage", cell: ofHit((hit) => percent(hit.coverage)) },
    { heading: "q-value", cell: ofHit(qValue) },
    { heading: "Chance of error", cell: ofHit(chanceOfError) },
  ], rows);
}
