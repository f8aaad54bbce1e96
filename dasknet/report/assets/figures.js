// Drawing a figure for a choice, at the width that the page has for it.

const NARROWEST = 300;
const ERRORS_ONLY = 1;

class Figure {
  /** `choose` puts a choice of the figure's own in the address. */
  constructor(item, node, choose) {
    Object.assign(this, { item, node, body: node.querySelector(".body"), top: item.top, topKey: `top-${item.name}` });
    const save = (format) => button(format.toUpperCase(), `Save as ${format.toUpperCase()}`, () => this.save(format));
    const tools = element("span", { className: "save" }, save("svg"), save("png"));
    if (item.top) {
      const onchange = () => choose({ [this.topKey]: this.count.value });
      this.count = element("input", { type: "number", min: 1, onchange });
      tools.prepend(element("label", {}, "Show the top ", this.count));
    }
    node.querySelector("figcaption").append(" ", tools);
  }

  take(wanted) {
    if (this.item.top) this.top = Math.max(1, Number(wanted[this.topKey]) || this.item.top);
  }

  async show(choice) {
    const datasets = {};
    for (const [name, number] of Object.entries(this.item.data)) {
      const columns = await columnsOf(number);
      let rows = matching(columns, choice);
      if (this.item.needs in columns) rows = rows.filter((row) => columns[this.item.needs][row]);
      if (this.top && columns.rank) {
        const most = rows.reduce((last, row) => Math.max(last, columns.rank[row]), 0);
        Object.assign(this.count, { max: most, value: Math.min(this.top, most) });
        rows = rows.filter((row) => columns.rank[row] <= this.top);
      }
      datasets[name] = rows.map((row) => rowAt(columns, row));
    }
    this.node.hidden = !datasets.rows.length && !datasets.nodes?.length;
    if (this.node.hidden) return;

    // The new figure is drawn aside, so that the page does not jump while the old one is replaced.
    const holder = element("div", { className: this.item.spec.autosize ? "fitted" : "scaled" });
    const { finalize } = await this.embed(holder, datasets);
    await this.link(holder, datasets, choice);
    this.finalize?.();
    Object.assign(this, { finalize, choice, datasets });
    this.body.replaceChildren(holder);
  }

  embed(holder, datasets, more = {}) {
    const { autosize, ...spec } = structuredClone({ ...this.item.spec, ...more, datasets, config: contents.theme });
    if (autosize) {
      spec.width = spec.params[0].value = Math.max(NARROWEST, Math.min(this.body.clientWidth, 1.2 * spec.width));
    }
    // Vega-Lite warns of fit-x beside a height in steps, which Vega handles well.
    const patch = (compiled) => ({ ...compiled, autosize });
    const options = { actions: false, defaultStyle: false, renderer: "svg", mode: "vega-lite", logLevel: ERRORS_ONLY, patch };
    return vegaEmbed(holder, spec, options);
  }

  /** The marks and labels that name something which another view shows, and no others, become links. */
  async link(holder, datasets, choice) {
    const rowOf = new Map();
    for (const { view, values } of await targetsOf(this.item)) {
      const names = new Set(datasets.rows.map((row) => row[view.subject]));
      for (const node of holder.querySelectorAll(".role-mark > :not([data-opens]), .role-axis-label > text")) {
        const { datum, mark } = node.__data__;
        const isLabel = mark.role === "axis-label";
        const name = datum?.[isLabel ? "value" : view.subject];
        if (!values.has(name) || (isLabel && !names.has(name)) || choice[view.subject] === name) continue;
        node.dataset.opens = view.name;
        rowOf.set(node, { ...choice, ...(isLabel ? { [view.subject]: name } : datum) });
      }
    }
    holder.onclick = ({ target }) => rowOf.has(target) && openView(views.get(target.dataset.opens), rowOf.get(target));
  }

  /** A saved figure has no caption, so it gets its choice and its name as a title. */
  async save(format) {
    const isOwn = ([name, value]) => name in (this.datasets.rows[0] ?? this.choice) && `${name} ${value}` !== "condition all";
    const said = Object.entries(this.choice).filter(isOwn).map(([, value]) => value);
    const title = said.length ? { text: said.join(", "), subtitle: this.item.title } : { text: this.item.title };
    const { view, finalize } = await this.embed(element("div"), this.datasets, { title });
    const href = await view.toImageURL(format, format === "png" ? 4 : 1);
    finalize();
    const name = [this.item.name, ...said].join("-").replace(/[^\p{L}\p{N}_+-]+/gu, "_");
    element("a", { href, download: `${name}.${format}` }).click();
  }
}
