// Drawing a figure for a choice, at the width that the page has for it.

const NARROWEST = 300;
const ERRORS_ONLY = 1;

class Figure {
  constructor(item, node) {
    Object.assign(this, { item, node, body: node.querySelector(".body") });
    const save = (format) => button(format.toUpperCase(), `Save as ${format.toUpperCase()}`, () => this.save(format));
    node.querySelector("figcaption").append(" ", element("span", { className: "save" }, save("svg"), save("png")));
  }

  async show(choice) {
    const datasets = {};
    for (const [name, number] of Object.entries(this.item.data)) {
      const columns = await columnsOf(number);
      datasets[name] = matching(columns, choice).map((row) => rowAt(columns, row));
    }
    this.node.hidden = !datasets.rows.length && !datasets.nodes?.length;
    if (this.node.hidden) return;

    const { autosize, ...spec } = { ...structuredClone(this.item.spec), datasets, config: contents.theme };
    if (autosize) {
      spec.width = spec.params[0].value = Math.max(NARROWEST, Math.min(this.body.clientWidth, 1.2 * spec.width));
    }
    // The new figure is drawn aside, so that the page does not jump while the old one is replaced.
    const holder = element("div", { className: autosize ? "fitted" : "scaled" });
    // Vega-Lite warns of fit-x beside a height in steps, which Vega handles well.
    const patch = (compiled) => ({ ...compiled, autosize });
    const options = { actions: false, defaultStyle: false, renderer: "svg", mode: "vega-lite", logLevel: ERRORS_ONLY, patch };
    const { view, finalize } = await vegaEmbed(holder, spec, options);
    this.finalize?.();
    Object.assign(this, { view, finalize, choice });
    this.body.replaceChildren(holder);
    if (views.has(this.item.opens)) {
      holder.classList.add("linked");
      view.addEventListener("click", (_, mark) => mark?.datum && views.get(this.item.opens).open(mark.datum));
    }
  }

  async save(format) {
    const href = await this.view.toImageURL(format, format === "png" ? 4 : 1);
    const name = [this.item.name, ...Object.values(this.choice)].join("-").replace(/[^\p{L}\p{N}_+-]+/gu, "_");
    element("a", { href, download: `${name}.${format}` }).click();
  }
}
