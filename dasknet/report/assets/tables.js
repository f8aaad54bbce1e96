// Tables that can be searched and sorted. Only one page of rows is ever in the document.

const PAGE = 10;
const LONG_CELL = 40;
const collator = new Intl.Collator("en", { numeric: true });

class Table {
  constructor(item, node) {
    Object.assign(this, { item, node, page: 0, order: null });
    const oninput = () => this.find(this.search.value);
    this.search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search the table", oninput });
    this.count = element("span", { className: "count" });
    this.back = button("‹", "Previous rows", () => this.turn(this.page - 1));
    this.on = button("›", "Next rows", () => this.turn(this.page + 1));
    this.tools = element("div", { className: "tools" }, this.search, this.count, this.back, this.on);
    this.scope = element("p", { className: "scope", ariaLive: "polite" });
    this.table = element("table");
  }

  find(text) {
    [this.search.value, this.isWide] = [text, false];
    if (this.chosen) this.select();
  }

  async show(choice) {
    [this.columns, this.targets] = await Promise.all([columnsOf(this.item.data.rows), targetsOf(this.item)]);
    Object.assign(this, { choice, chosen: matching(this.columns, choice), isWide: false });
    this.node.hidden = !this.chosen.length;
    if (!this.table.isConnected) this.build();
    this.select();
  }

  build() {
    const says = (value) => value !== null && value !== "-" && value !== "all";
    const isKept = (name) => this.columns[name].some(says) && !this.item.hidden.includes(name);
    this.kept = Object.keys(this.columns).filter(isKept);
    this.numeric = new Set(this.kept.filter((name) => this.columns[name].some((value) => typeof value === "number")));
    const fits = (values) => values.length <= PAGE && values.every((value) => cellText(value).length <= LONG_CELL);
    this.tools.hidden = Object.values(this.columns).every(fits) && !this.item.key;
    const entries = this.kept.filter((name) => name in this.item.meanings).flatMap((name) => [
      element("dt", {}, name.replaceAll("_", " ")),
      element("dd", {}, this.item.meanings[name]),
    ]);
    const legend = element("details", { className: "legend", hidden: !entries.length });
    legend.append(element("summary", {}, "What the columns mean"), element("dl", {}, ...entries));
    const scrolling = element("div", { className: "scroll" }, this.table);
    this.node.querySelector(".body").append(this.tools, this.scope, scrolling, legend);
  }

  /** A search shows the closest rows of the present choice. It says what it leaves out, and offers the rest. */
  matches() {
    const columns = this.kept.map((name) => this.columns[name]);
    const everywhere = containing(matching(this.columns, {}), columns, this.words);
    const here = containing(this.chosen, columns, this.words);
    const rows = this.isWide ? everywhere : closest(here, columns, this.columns[this.item.key], this.words);
    const more = everywhere.length - rows.length;
    if (more) {
      const others = Object.keys(this.choice).filter((name) => name in this.columns).join(" or ");
      const reasons = [here.length > rows.length && "less closely", everywhere.length > here.length && `for another ${others}`];
      const widen = () => {
        this.isWide = true;
        this.select();
      };
      const count = more === 1 ? "1 more row matches" : `${more.toLocaleString("en")} more rows match`;
      this.scope.append(`${count} ${reasons.filter(Boolean).join(" or ")}. `, button("Show all", "Show all", widen), " ");
    }
    this.scope.append(this.item.leftOut);
    return rows;
  }

  select() {
    this.words = searchWords(this.search.value);
    const differs = (name) => !(name in this.choice) && this.chosen.some((row) => this.columns[name][row] !== null);
    this.names = this.kept.filter((name) => this.isWide || differs(name));
    this.scope.replaceChildren();
    this.rows = this.words.length ? this.matches() : this.chosen;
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
    sort.title = this.item.meanings[name] ?? sort.title;
    const ariaSort = sign ? (sign > 0 ? "ascending" : "descending") : null;
    return element("th", { scope: "col", className: this.numeric.has(name) ? "number" : "", ariaSort }, sort);
  }

  cell(name, row) {
    const text = cellText(this.columns[name][row]);
    if (this.numeric.has(name)) return element("td", { className: "number" }, text);
    const target = this.targets.find(({ view, values }) => view.subject === name && values.has(text));
    if (target) {
      return element("td", {}, button(text, `Show ${text}`, () => openView(target.view, rowAt(this.columns, row))));
    }
    if (text.length <= LONG_CELL) return element("td", {}, text);
    // A long list starts at what was searched for, and opens with a click.
    const start = text.split(";").findIndex((own) => this.words.includes(own.toLowerCase()));
    const shown = start > 0 ? `…;${text.split(";").slice(start).join(";")}` : text;
    const onclick = ({ target }) => Object.assign(target, { className: "whole", textContent: text });
    return element("td", { title: text, onclick }, shown);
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
