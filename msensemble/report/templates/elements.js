// Builds elements. Text from the data only ever becomes text nodes, never markup.

const builder = (namespace) => (tag, attributes = {}, ...children) => {
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
};
// So that `condition && element` can stand in a list of children.
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
const html = builder(document.body.namespaceURI);
const svg = builder("http://www.w3.org/2000/svg");
const byId = (id) => document.getElementById(id);

const dot = (kind) => html("i", { class: `dot ${kind}` });
const faint = (...content) => html("span", { class: "faint" }, content);
const unbroken = (text) => html("span", { class: "figure" }, text);
const paragraph = (...content) => html("p", {}, content);
const note = (...content) => html("p", { class: "note" }, content);
const card = (id, title, ...content) => html("section", { class: "card", id }, html("h3", {}, title), content);
const legend = (entries) =>
  html("ul", { class: "legend" }, entries.map(([kind, label]) => html("li", {}, dot(kind), label)));

// A column has a `heading`, the `cell` of a row, and a `style` unless it holds numbers.
function table(columns, rows, rowStyle = () => "") {
  const heading = ({ heading, style = "number" }) => html("th", { class: style, scope: "col" }, heading);
  const line = (row) => html("tr", { class: rowStyle(row) }, columns.map(({ cell, style = "number" }) =>
    html("td", { class: style }, cell(row))));
  return html("table", { class: "figures" },
    html("thead", {}, html("tr", {}, columns.map(heading))), html("tbody", {}, rows.map(line)));
}
