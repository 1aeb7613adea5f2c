// How figures, proteins and verdicts are put. Each kind of figure is rounded here, and only here.

const fixed = (value, digits) => (value === null ? "" : (+value.toFixed(digits) + 0).toFixed(digits));
const signed = (value) => `${Math.round(value) > 0 ? "+" : ""}${fixed(value, 0)}`;
const percent = (share) => (share === null ? "" : `${Math.round(100 * share)}%`);
const rough = (value, digits = 2) =>
  (value && value < 1e-3 ? value.toExponential(digits - 1) : `${+value.toPrecision(digits)}`);
const counted = (count, noun, plural = `${noun}s`) => `${count} ${count === 1 ? noun : plural}`;
const mass = (mz, spot) => fixed(mz, spot.masses === "average" ? 2 : 3);
const height = ({ intensity }) => (intensity === null ? "" : +intensity.toPrecision(4));
const residues = ({ start, end }) => `${start}–${end}`;
// A q-value just above the limit must not read as the limit.
const qValue = ({ q_value }) => rough(q_value, +rough(q_value) === data.fdr ? 4 : 2);
const chanceOfError = ({ error_probability: p }) =>
  (p < 1e-4 ? "below 0.01%" : p > 0.99 ? "above 99%" : `${rough(100 * p)}%`);

// The formats of accessions, from UniProt's and NCBI's help pages.
const UNIPROT = /^(?:CON__)?([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})(?:-\d+)?$/;
const NCBI = /^(?:gi\|\d+\|)?(?:\w+\|)?([ANWXYZ]P_\d+(?:\.\d+)?|[A-Z]{3}\d{5}(?:\d\d)?\.\d+)\|?$/;

function accession(name) {
  const [uniprot, ncbi] = [UNIPROT.exec(name), NCBI.exec(name)];
  const href = uniprot ? `https://www.uniprot.org/uniprotkb/${uniprot[1]}`
    : ncbi && `https://www.ncbi.nlm.nih.gov/protein/${ncbi[1]}`;
  return href ? html("a", { class: "external", href, target: "_blank", rel: "noreferrer" }, name) : name;
}

const ORGANISM = /(^| )(OS|OX|GN|PE|SV)=.*| \[[A-Z][a-z]+( [^[\]]*)?\]$/; // as UniProt or NCBI ends a header

// Without the entry's organism, where `taxon` says what the peaks support.
function proteinName({ description, taxon }) {
  if (taxon === undefined) return description;
  return description.replace(ORGANISM, "") || (/\bGN=(\S+)/.exec(description)?.[1] ?? "");
}

const taxonOf = (hit) => (hit.identified && hit.taxon) || "";

// What a reader of an identified protein's name alone would miss.
const tagsOf = (hit) => (hit.contaminant ? ["contaminant"]
  : present([hit.error_probability > data.doubtful && "doubtful", hit.relative > 0 && "perhaps a relative of"]));

function proteinLine(hit, name = hit.protein, taxon = taxonOf(hit)) {
  const about = [proteinName(hit), taxon].filter(Boolean).join(" · ");
  return [tagsOf(hit).map((tag) => [html("span", { class: "tag" }, tag), " "]), name, " ", faint(about)];
}

function someOf(items, most) {
  const shown = items.slice(0, most).flatMap((item, n) => [n > 0 && ", ", item]);
  return [shown, items.length > most && ` and ${items.length - most} more`];
}

const MOST_OF_GROUP = 12;

// Why the component was or was not identified, and what else a reader must know of it.
function verdictOf(spot, { best, chain }) {
  const isAccepted = best.identified > 0;
  const opening = !isAccepted ? (spot.best.length > 1 ? "Rejected" : "Not identified")
    : best.contaminant ? "A contaminant" : best.relative ? "This entry or a relative"
    : best.error_probability > data.doubtful ? "Identified, but doubtful" : "Identified";
  const group = groupOf(best), taxon = taxonOf(best);
  return [
    paragraph(html("b", {}, `${opening}: `), !isAccepted && "the best candidate, ", accession(best.protein),
      proteinName(best) && ` (${proteinName(best)})`, !isAccepted && ",",
      ` matches ${counted(best.matched_peptides, "peptide")}, which cover ${percent(best.coverage)} of it. `,
      "Its expect value is ", unbroken(rough(best.expect)), ", and the q-value of ", unbroken(qValue(best)), " is ",
      `${isAccepted ? "within" : "above"} the limit of ${data.fdr}. `,
      `The probability that the hit is wrong is ${chanceOfError(best)}.`),
    isAccepted && best.contaminant > 0 &&
      paragraph("Such a protein comes with the preparation, and does not say what the sample is."),
    isAccepted && best.relative > 0 && paragraph("Likely peptides are missing and other peaks are left over, so this ",
      "may be a relative of the entry, such as the same protein of another species. A mixture can look the same."),
    taxon && paragraph("Judged against the FASTA, the peaks support ", html("b", {}, taxon),
      best.taxon_rank === "species" ? "." : ` (${best.taxon_rank.replace("no rank", "clade")}), and nothing narrower.`),
    isAccepted && best.collagen > 0 && paragraph("This is a collagen. For its markers, the tied species and deamidation, run ",
      html("code", {}, "msensemble zooms"), " on the same spectra."),
    group.length > 0 && paragraph("The peaks do not tell it from ", someOf(group.map(accession), MOST_OF_GROUP), "."),
    chain && ["glycans", "disulfides", "substitutions"].filter((kind) => chain[kind]).map((kind) => paragraph(
      html("b", {}, { glycans: "Glycans", disulfides: "Disulfides", substitutions: "Substitutions, guessed" }[kind]),
      ": ", chain[kind])),
  ];
}

// The chain's coverage is a second figure, so it is given only where it adds to the hit's own.
function chainWords({ chain, best, sequence }) {
  const isWhole = chain.start === 1 && chain.end === sequence.length;
  const addsCoverage = chain.coverage > best.coverage && percent(chain.coverage) !== percent(best.coverage);
  return [!isWhole && `The mature chain is residues ${residues(chain)}. `,
    `N-terminus: ${chain.n_terminus}. C-terminus: ${chain.c_terminus}. `,
    (!isWhole || addsCoverage) && `With all explained peaks, ${percent(chain.coverage)} of the chain is covered.`];
}

// A protein is named only where the spot has several.
function peakWords(peak, spot) {
  const whose = spot.best.length > 1 ? ` of ${peak.protein}` : "";
  if (!peak.hit) {
    const words = [peak.background > 0 && "background", peak.explanation].filter(Boolean).join(": ");
    return (words || "unexplained") + (peak.start ? ` (${residues(peak)}${whose})` : "");
  }
  const forms = peak.matches.map((match) => `${match.name} (${residues(match)})`).join(" or ");
  return `${forms || "a peptide"} of ${peak.hit.protein}${peak.hit.identified ? "" : ", which is not identified"}`;
}

const calibrationWords = (spot) => `Calibration: ${spot.calibration}. It removed an offset of ` +
  `${signed(spot.offset_ppm)} ppm, and left a typical tolerance of ${fixed(spot.tolerance_ppm, 0)} ppm.`;
