// Sorting, filtering and export. Without this script the page still reads, and its links still work.
"use strict";

const FORMATS = { csv: "CSV", tex: "LaTeX", md: "Markdown" };
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const headings = (table) => [...table.tHead.lastElementChild.cells];
const bodyRows = (table) => [...table.tBodies[0].rows];

function button(action, ...content) {
  const made = document.createElement("button");
  made.type = "button";
  made.append(...content);
  made.addEventListener("click", action);
  return made;
}

function sortKey(cell) {
  const text = cell.textContent.replace(/^'/, "");
  const number = /^\[?([+-]?\d+(\.\d+)?(e[+-]?\d+)?)/.exec(text);
  if (number) return Number(number[1]);
  return /^(–|failed|skipped|)$/.test(text) ? null : text;
}

// The first press puts the highest number or the first name on top, and the third undoes the sorting.
function sortBy(table, heading) {
  const keys = new Map(bodyRows(table).map((row) => [row, sortKey(row.cells[heading.cellIndex])]));
  const isNumeric = [...keys.values()].some((key) => typeof key === "number");
  const orders = isNumeric ? ["descending", "ascending"] : ["ascending", "descending"];
  const order = orders[orders.indexOf(heading.getAttribute("aria-sort")) + 1];
  headings(table).forEach((other) => other.removeAttribute("aria-sort"));
  if (order) heading.setAttribute("aria-sort", order);

  // Rows without a value stay under the others in either order, and a row of means stays last.
  const tier = (row) =>
    row.cells[0].textContent === "Mean" ? 2 : +(typeof keys.get(row) !== (isNumeric ? "number" : "string"));
  const rising = (a, b) => (isNumeric ? a - b : a.localeCompare(b, "en", { numeric: true }));
  const byValue = (a, b) =>
    tier(a) - tier(b) || (tier(a) ? 0 : rising(keys.get(a), keys.get(b)) * (order === "ascending" ? 1 : -1));
  const sorted = bodyRows(table).sort((a, b) => (order && byValue(a, b)) || a.dataset.line - b.dataset.line);
  table.tBodies[0].append(...sorted);
}

function filterMethods(text) {
  const plain = (words) => words.toLowerCase().replace(/[\s-]+/g, "");
  const wanted = text.split(",").map(plain).filter(Boolean);
  for (const part of all("[data-method]")) {
    part.hidden = wanted.length > 0 && !wanted.some((name) => plain(part.dataset.method).includes(name));
    if (part.scope === "col") {
      for (const row of bodyRows(part.closest("table"))) row.cells[part.cellIndex].hidden = part.hidden;
    }
  }
}

let unpacked;
function exports() {
  const bytes = () => Uint8Array.from(atob(document.getElementById("exports").text), (c) => c.charCodeAt(0));
  unpacked ??= new Response(new Blob([bytes()]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  return unpacked;
}

const JOIN = {
  // Without the byte-order mark, Excel reads UTF-8 as another encoding.
  csv: (lines) => {
    const text = lines.map((line) => `${line.join(",")}\n`).join("");
    return /[^\x00-\x7f]/.test(text) ? `\ufeff${text}` : text;
  },
  md: ([header, ...rows], sides) =>
    [header, sides.map((side) => (side === "l" ? ":--" : "--:")), ...rows]
      .map((line) => `| ${line.join(" | ")} |\n`)
      .join(""),
  tex: (lines, sides) => {
    const [header, ...rows] = lines.map((line) => `${line.join(" & ")} \\\\\n`);
    return `\\begin{tabular}{${sides.join("")}}\n\\toprule\n${header}\\midrule\n${rows.join("")}\\bottomrule\n\\end{tabular}`;
  },
};

// The file holds the rows and columns that are shown, in the order shown.
async function download(section, format) {
  const table = section.querySelector("table");
  const found = (await exports())[section.dataset.export];
  const { before = "", cells, after = "" } = found[format];
  const shown = (line) => line.filter((_, column) => !headings(table)[column].hidden);
  const rows = bodyRows(table).filter((row) => !row.hidden);
  const lines = [0, ...rows.map((row) => row.dataset.line)].map((line) => shown(cells[line]));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([before, JOIN[format](lines, shown(found.alignment)), after]));
  link.download = `${found.name}.${format}`;
  link.click();
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  const entry = target?.closest("details");
  if (!entry) return;
  entry.open = true;
  target.scrollIntoView();
  entry.querySelector("summary").focus({ preventScroll: true });
}

for (const section of all(".table")) {
  const table = section.querySelector("table");
  bodyRows(table).forEach((row, index) => (row.dataset.line = index + 1));
  for (const heading of table.tBodies[0].rows.length > 1 ? headings(table) : []) {
    heading.append(button(() => sortBy(table, heading), ...heading.childNodes));
  }
  const buttons = document.createElement("span");
  buttons.className = "exports";
  for (const [format, name] of Object.entries(FORMATS)) {
    buttons.append(button(() => download(section, format), name));
    buttons.lastChild.title = `Download this table as ${name}`;
  }
  section.querySelector("header").append(buttons);
}

const filter = document.getElementById("filter");
filter.hidden = false;
filter.addEventListener("input", () => filterMethods(filter.value));

addEventListener("hashchange", reveal);
reveal();

let closed = [];
addEventListener("beforeprint", () => (closed = all("details:not([open])")).forEach((part) => (part.open = true)));
addEventListener("afterprint", () => closed.forEach((part) => (part.open = false)));
