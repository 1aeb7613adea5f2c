// What is shown, how it is chosen, and how the address and the printer follow it.

const CARD_PADDING = 34, WIDEST_UNPAIRED = 1250; // pixels, as report.css has them
// Within the margins of paper.css, a sheet of A4 or Letter holds 700 by 965 pixels. Three are
// allowed, less what breaks between pages may waste.
const PAPER = { width: 700, mostHeight: 2600, mostRows: 200, fewestRows: 4 };

const panel = byId("spot"), filterBox = byId("filter");
const listing = { filter: "", sort: "spot", sign: 1 };
let view = {}, listed = [], drawnWidth;

// The address

function addressOf(spot, component, { filter, sort, sign } = {}) {
  const parts = { spot: spot?.spectrum, view: !spot && "summary", component: spot?.best.length > 1 && component,
    filter, sort: (sort !== "spot" || sign < 0) && sort, order: sign < 0 && "descending" };
  return `#${new URLSearchParams(Object.entries(parts).filter(([, value]) => value))}`;
}

const keepAddress = () => history.replaceState("own", "", addressOf(view.spot, view.component, listing));

// Back and Forward move between spots, and leave the filter and the order as they are now.
function followAddress(isFresh) {
  const parts = new URLSearchParams(location.hash.slice(1));
  if (isFresh) {
    listing.filter = filterBox.value = parts.get("filter") ?? "";
    listing.sort = Object.keys(SORT_KEYS).find((key) => key === parts.get("sort")) ?? "spot";
    listing.sign = parts.get("order") === "descending" ? -1 : 1;
    listed = drawList(listing, addressOf);
  }
  const named = spots.find(({ spectrum }) => spectrum === parts.get("spot"));
  const usual = spots.find(({ status }) => status === "identified") ?? spots[0];
  show(parts.get("view") === "summary" ? null : named ?? usual, +parts.get("component"));
  if (parts.has("spot") && !named) byId("notice").textContent = `This report has no spot named “${parts.get("spot")}”.`;
  keepAddress();
}

// Showing

function show(spot, number) {
  const hit = spot && (spot.best.find(({ component }) => component === number) ?? leadingHit(spot));
  view = { spot, component: hit?.component, range: spot === view.spot ? view.range : undefined };
  document.body.className = spot ? "shows-spot" : "shows-summary";
  byId("print").textContent = spot ? "Print this spot" : "Print the summary";
  byId("notice").textContent = "";
  if (!spot && !byId("all-spots").querySelector("table")) byId("all-spots").append(summaryTable());
  draw();
  markChosen();
}

function draw(layout) {
  drawnWidth = byId("evidence").clientWidth;
  layout ??= { width: Math.max(drawnWidth - CARD_PADDING, 240), isPaired: innerWidth > WIDEST_UNPAIRED };
  panel.replaceChildren(...(view.spot ? evidenceCards(view, layout, chooseComponent) : []));
}

// Only one row is a stop of the Tab key, so that the evidence is the next.
function markChosen() {
  for (const element of document.querySelectorAll(".chosen")) element.classList.remove("chosen");
  for (const element of document.querySelectorAll(`[data-spot="${view.spot?.number}"]`)) {
    element.classList.add("chosen");
    // scrollIntoView would move the whole page too.
    const list = element.closest(".scroll, #plates"), [inner, outer] = [element, list].map((e) => e.getBoundingClientRect());
    const headings = list.querySelector("thead")?.offsetHeight ?? 0;
    list.scrollTop += Math.min(inner.top - outer.top - headings, Math.max(inner.bottom - outer.bottom, 0));
  }
  document.querySelector("#spots a[tabindex='0']")?.setAttribute("tabindex", -1);
  (document.querySelector("#spots .chosen a") ?? document.querySelector("#spots a"))?.setAttribute("tabindex", 0);
}

function goToEvidence() {
  const evidence = byId("evidence"), { top } = evidence.getBoundingClientRect();
  evidence.focus({ preventScroll: true });
  if (top < 0 || top > innerHeight / 2) evidence.scrollIntoView();
}

// Choosing

function choose(spot, component) {
  const before = view;
  show(spot, component);
  if (view.spot !== before.spot || view.component !== before.component)
    history.pushState("own", "", addressOf(view.spot, view.component, listing));
}

function chooseComponent(component) {
  choose(view.spot, component);
  panel.querySelector("[aria-pressed=true]").focus();
}

function relist(change) {
  listed = drawList(Object.assign(listing, change), addressOf);
  byId("spots").parentElement.scrollTop = 0;
  document.querySelector(`#spots [data-spot="${view.spot?.number}"]`)?.classList.add("chosen");
  document.querySelector("#spots a")?.setAttribute("tabindex", 0);
  keepAddress();
}

function chooseAndGo(event, spot, component) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  choose(spot, component);
  goToEvidence();
}

document.querySelector("nav").onclick = (event) => {
  const { spot, component, sort } = event.target.closest("[data-spot], [data-sort]")?.dataset ?? {};
  if (sort) relist({ sort, sign: sort === listing.sort ? -listing.sign : 1 });
  if (spot) chooseAndGo(event, spots[spot], +component || listed.find((row) => row.spot === spots[spot])?.lead?.component);
};
byId("to-summary").onclick = (event) => chooseAndGo(event, null);
byId("skip").onclick = (event) => chooseAndGo(event, view.spot, view.component);
byId("print").onclick = () => print();
filterBox.oninput = () => relist({ filter: filterBox.value });
filterBox.onkeydown = (event) =>
  void (event.key === "Enter" && listed.length && chooseAndGo(event, listed[0].spot, listed[0].lead?.component));

onkeydown = (event) => {
  const isInList = event.target.closest("#spots tbody");
  const step = { ArrowLeft: -1, ArrowRight: 1, ...(isInList && { ArrowUp: -1, ArrowDown: 1 }) }[event.key];
  if (!step || event.altKey || event.metaKey || event.ctrlKey || event.shiftKey || event.target === filterBox) return;
  const from = isInList ? spots[event.target.closest("tr").dataset.spot] : view.spot;
  const row = listed[listed.findIndex(({ spot }) => spot === from) + step];
  if (!row) return;
  event.preventDefault();
  choose(row.spot, row.lead?.component);
  if (isInList) document.querySelector("#spots .chosen a").focus({ preventScroll: true });
};

// Printing: the spot is laid out as on paper, with shorter tables until it fits.

let isPrinting = false, scrolledTo;
onbeforeprint = () => {
  [isPrinting, scrolledTo] = [true, scrollY];
  if (!view.spot) return;
  byId("paper").media = "all";
  for (let mostRows = PAPER.mostRows; mostRows >= PAPER.fewestRows; mostRows = Math.floor(0.85 * mostRows)) {
    draw({ width: PAPER.width, isPaired: true, mostRows });
    if (document.body.offsetHeight <= PAPER.mostHeight) break;
  }
  byId("paper").media = "print";
};
onafterprint = () => {
  isPrinting = false;
  draw();
  scrollTo(0, scrolledTo);
};

onpopstate = (event) => followAddress(!event.state);
const isFollowedLink = location.hash && !history.state;
followAddress(true);
if (isFollowedLink) goToEvidence();
new ResizeObserver(() => isPrinting || byId("evidence").clientWidth === drawnWidth || draw())
  .observe(document.querySelector("header"));
