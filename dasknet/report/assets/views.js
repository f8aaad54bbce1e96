// Views: the controls that choose what their figures and tables show, drawn when they come near the screen.

const FRAME_MILLISECONDS = 1200;
const views = new Map();

class View {
  constructor(described, node) {
    Object.assign(this, described, { node, row: described.start, drawing: Promise.resolve() });
    const nodes = node.querySelectorAll("figure");
    this.items = described.items.map((item, place) => new (item.spec ? Figure : Table)(item, nodes[place]));
  }

  /** The control that names what the view is about. */
  get subject() {
    return this.controls.find((name) => name !== "cohort");
  }

  /** Requests queue up, and one that a later one has overtaken is skipped. */
  draw() {
    const request = (this.latest = Symbol());
    this.node.ariaBusy = "true";
    this.drawing = this.drawing.then(async () => {
      if (request !== this.latest) return;
      const choice = this.controls.length ? await this.updateControls() : {};
      for (const item of this.items) await item.show(choice);
      if (request === this.latest) this.node.ariaBusy = "false";
    }).catch(reportError);
    return this.drawing;
  }

  /** Go to the first row that has the `wanted` values, and as many of the present ones as can be kept. */
  async choose(wanted) {
    const columns = await columnsOf(this.choices);
    let rows = matching(columns, wanted);
    if (!rows.length) return false;
    for (const name of this.controls) {
      const kept = rows.filter((row) => columns[name][row] === columns[name][this.row]);
      if (kept.length) rows = kept;
    }
    this.row = rows[0];
    await this.draw();
    return true;
  }

  /** Show what a row of a table or a mark of a figure is about. */
  async open(row) {
    const wanted = Object.fromEntries(this.controls.filter((name) => name in row).map((name) => [name, row[name]]));
    if (!(this.subject in wanted)) return;
    if ((await this.choose(wanted)) || (await this.choose({ [this.subject]: wanted[this.subject] }))) {
      await scrollTo(this.node);
    }
  }

  async updateControls() {
    const columns = await columnsOf(this.choices);
    this.widgets ??= this.controls.map((name) => {
      const widget = (name === "time" ? slider : menu)(name, (value) => this.choose({ [name]: value }));
      if (columns[name].some((value) => value !== "all")) this.node.querySelector(".controls").append(widget.node);
      return widget;
    });
    const choice = {};
    this.controls.forEach((name, place) => {
      const options = new Set(matching(columns, choice).map((row) => columns[name][row]));
      choice[name] = columns[name][this.row];
      this.widgets[place].set([...options], choice[name]);
    });
    this.node.querySelector(".summary").textContent = columns.summary?.[this.row] ?? "";
    return choice;
  }
}

function menu(name, choose) {
  let options = [];
  const select = element("select", { name, onchange: () => choose(options[select.selectedIndex]) });
  const step = (by) => choose(options.at((select.selectedIndex + by) % options.length));
  const steps = [button("‹", `Previous ${name}`, () => step(-1)), button("›", `Next ${name}`, () => step(1))];
  return {
    node: element("span", {}, element("label", {}, name, select), ...steps),
    set(values, value) {
      if (values.length !== options.length || values.some((own, place) => own !== options[place])) {
        select.replaceChildren(...values.map((own) => new Option(own)));
      }
      options = values;
      select.selectedIndex = values.indexOf(value);
      for (const own of steps) own.hidden = values.length < 2;
    },
  };
}

function slider(name, choose) {
  let [options, timer] = [[], null];
  const range = element("input", { type: "range", name, min: 0, oninput: () => choose(options[range.value]) });
  const output = element("output");
  const advance = () => choose(options[(range.valueAsNumber + 1) % options.length]);
  const play = button("Play", "Play or pause the time course", () => {
    timer = timer ? clearInterval(timer) : setInterval(advance, FRAME_MILLISECONDS);
    play.textContent = timer ? "Pause" : "Play";
    if (timer) advance();
  });
  return {
    node: element("span", {}, element("label", {}, name, range), output, play),
    set(values, value) {
      options = values;
      Object.assign(range, { max: values.length - 1, value: values.indexOf(value), ariaValueText: value });
      output.textContent = value;
    },
  };
}

/** The views above a place change their height as they are drawn, so the nearest are drawn before going there. */
async function scrollTo(node) {
  node.scrollIntoView();
  for (let round = 0; round < 2; round++) {
    await Promise.all([...views.values()].filter(isNear).map((view) => (view.latest ? view.drawing : view.draw())));
    node.scrollIntoView();
  }
}

function isNear(view) {
  const { top, bottom } = view.node.getBoundingClientRect();
  return bottom > -innerHeight && top < 2 * innerHeight;
}

const links = [...document.querySelectorAll("nav a")];

function onScroll() {
  for (const view of views.values()) if (!view.latest && isNear(view)) view.draw().then(onScroll);
  const passed = links.filter((link) => link.offsetParent && placeOf(link).getBoundingClientRect().top < 90);
  for (const link of links) link.ariaCurrent = link === (passed.at(-1) ?? links[0]) ? "location" : null;
}

function placeOf(link) {
  return document.getElementById(link.hash.slice(1));
}

for (const [name, described] of Object.entries(contents.views)) {
  views.set(name, new View(described, document.getElementById(`view-${name}`)));
}
for (const link of links) link.addEventListener("click", () => scrollTo(placeOf(link)));
addEventListener("scroll", onScroll, { passive: true });

let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) for (const view of views.values()) view.latest = null;
  drawnWidth = innerWidth;
  onScroll();
});

// A printed page cannot wait for figures, so those further down are drawn whenever the browser is idle.
function drawNext() {
  const waiting = [...views.values()].find((view) => !view.latest);
  waiting?.draw().then(() => setTimeout(drawNext, 250));
}
onScroll();
setTimeout(drawNext, 1000);
