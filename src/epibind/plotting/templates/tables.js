// Every table scrolls on a narrow screen. A long one also sorts by its headers, and filters.
const LONG = 10;
const valueOf = (cell) => {
  const text = cell ? cell.textContent.trim() : "";
  const number = parseFloat(text.replace(/^[pq] [=<] /, "").replaceAll(",", "").replace("\u2212", "-"));
  return Number.isNaN(number) ? text.toLowerCase() : number;
};
const compare = (a, b) => (typeof a !== typeof b ? (typeof a === "number" ? -1 : 1) : (a > b) - (a < b));

for (const table of document.querySelectorAll("table")) {
  let box = table.parentElement;
  if (!box.classList.contains("scroll")) {
    box = Object.assign(document.createElement("div"), { className: "scroll" });
    table.replaceWith(box);
    box.append(table);
  }
  const [header, ...rows] = table.rows;
  if (rows.length < LONG || table.querySelector("[rowspan], [colspan]")) continue;
  box.classList.add("long");

  const filter = Object.assign(document.createElement("input"), { type: "search", placeholder: `Filter ${rows.length} rows` });
  filter.setAttribute("aria-label", "Filter the rows");
  filter.oninput = () => {
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(filter.value.toLowerCase());
  };
  box.before(filter);

  [...header.cells].forEach((heading, column) => {
    heading.setAttribute("aria-sort", "none");
    heading.onclick = () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of header.cells) other.setAttribute("aria-sort", "none");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      rows.sort((a, b) => sign * compare(valueOf(a.cells[column]), valueOf(b.cells[column])));
      rows[0].parentElement.append(...rows);
    };
  });
}
