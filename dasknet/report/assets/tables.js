// Tables that can be searched and sorted. Only one page of rows is ever in the document.

const PAGE = 10;
const collator = new Intl.Collator("en", { numeric: true });

function cellText(value) {
  if (value === null) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return value;
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 1e15) return size < 1e4 ? String(value) : value.toLocaleString("en");
  if (size < 1e-4 || size >= 1e15) return value.toExponential(1);
  return size >= 100 ? value.toFixed(1) : String(Number(value.toPrecision(3)));
}

class Table {
  constructor(item, node) {
    Object.assign(this, { item, node, page: 0, order: null });
    const oninput = () => this.select();
    this.search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search the table", oninput });
    this.count = element("span", { className: "count" });
    this.back = button("‹", "Previous rows", () => this.turn(this.page - 1));
    this.on = button("›", "Next rows", () => this.turn(this.page + 1));
    this.tools = element("div", { className: "tools" }, this.search, this.count, this.back, this.on);
    this.table = element("table");
  }

  async show(choice) {
    this.columns = await columnsOf(this.item.data.rows);
    this.target = views.get(this.item.opens);
    if (this.target) this.linked ??= new Set((await columnsOf(this.target.choices))[this.target.subject]);
    this.chosen = matching(this.columns, choice);
    this.node.hidden = !this.chosen.length;
    const isShown = ([name, values]) =>
      !(name in choice) && values.some((value) => value !== null && value !== "-" && value !== "all");
    this.names = Object.entries(this.columns).filter(isShown).map(([name]) => name);
    this.numeric = new Set(this.names.filter((name) => this.columns[name].some((value) => typeof value === "number")));
    if (!this.table.isConnected) {
      this.node.querySelector(".body").append(this.tools, element("div", { className: "scroll" }, this.table));
    }
    this.tools.hidden = this.chosen.length <= PAGE && !this.search.value;
    this.select();
  }

  /** Keep the rows that hold every word of the search, in the order that was asked for. */
  select() {
    const texts = this.names.filter((name) => !this.numeric.has(name)).map((name) => this.columns[name]);
    this.rows = this.chosen;
    for (const word of this.search.value.toLowerCase().split(/\s+/).filter(Boolean)) {
      const holds = (value) => typeof value === "string" && value.toLowerCase().includes(word);
      this.rows = this.rows.filter((row) => texts.some((values) => holds(values[row])));
    }
    if (this.order) {
      const { name, sign } = this.order;
      const values = this.columns[name];
      const compare = this.numeric.has(name) ? (a, b) => a - b : collator.compare;
      this.rows = this.rows.toSorted(
        (a, b) => (values[a] === null) - (values[b] === null) || sign * compare(values[a], values[b]),
      );
    }
    this.turn(0);
  }

  heading(name) {
    const sign = this.order?.name === name ? this.order.sign : 0;
    const sort = button(name.replaceAll("_", " "), `Sort by ${name}`, () => {
      this.order = { name, sign: sign === 1 ? -1 : 1 };
      this.select();
      this.table.querySelector("th[aria-sort] button").focus();
    });
    const ariaSort = sign ? (sign > 0 ? "ascending" : "descending") : null;
    return element("th", { scope: "col", className: this.numeric.has(name) ? "number" : "", ariaSort }, sort);
  }

  cell(name, row) {
    const text = cellText(this.columns[name][row]);
    if (this.numeric.has(name)) return element("td", { className: "number" }, text);
    const isLink = this.target?.subject === name && this.linked.has(text);
    if (!isLink) return element("td", { title: text.length > 40 ? text : "" }, text);
    return element("td", {}, button(text, `Show ${text}`, () => this.target.open(rowAt(this.columns, row))));
  }

  turn(page) {
    this.page = page;
    const [first, total] = [page * PAGE, this.rows.length];
    const rows = this.rows.slice(first, first + PAGE);
    this.table.replaceChildren(
      element("thead", {}, element("tr", {}, ...this.names.map((name) => this.heading(name)))),
      element("tbody", {}, ...rows.map((row) => element("tr", {}, ...this.names.map((name) => this.cell(name, row))))),
    );
    const numbers = [first + 1, first + rows.length, total].map((number) => number.toLocaleString("en"));
    this.count.textContent = total ? `${numbers[0]}–${numbers[1]} of ${numbers[2]}` : "No row matches";
    this.back.disabled = !page;
    this.on.disabled = first + PAGE >= total;
  }
}
