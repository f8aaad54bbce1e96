// Views: figures and tables under the controls that choose what they show.

const views = new Map();

class View {
  constructor(name, described, node) {
    Object.assign(this, described, { name, node, row: described.start, drawing: Promise.resolve() });
    const nodes = node.querySelectorAll("figure");
    const choose = (choice) => record(this, choice, true);
    this.items = described.items.map((item, place) => new (item.spec ? Figure : Table)(item, nodes[place], choose));
    // Without controls, what a link chooses is the search of the table that has the subject as its key.
    this.keyed = this.controls.length ? null : this.items.find(({ item }) => item.key);
  }

  /** The values of the subject that the view can show. */
  async subjects() {
    this.known ??= new Set((await columnsOf(this.keyed?.item.data.rows ?? this.choices))[this.subject]);
    return this.known;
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

  /** The choice that has the `wanted` values, or at least their subject: the best, or the nearest to `present`. */
  async choiceFor(wanted, present = {}) {
    if (this.keyed) return { [this.subject]: wanted[this.subject] };
    const columns = await columnsOf(this.choices);
    const given = Object.fromEntries(this.controls.filter((name) => name in wanted).map((name) => [name, wanted[name]]));
    let rows = matching(columns, given);
    if (!rows.length) rows = matching(columns, { [this.subject]: wanted[this.subject] });
    for (const [name, value] of Object.entries(present)) {
      const kept = rows.filter((row) => columns[name][row] === value);
      if (kept.length) rows = kept;
    }
    return Object.fromEntries(this.controls.map((name) => [name, columns[name][rows[0] ?? this.start]]));
  }

  /** Take the choice that the address holds. Without one, that is the default. */
  async take(wanted) {
    const asked = JSON.stringify(wanted);
    if (asked === (this.asked ?? "{}")) return;
    this.asked = asked;
    for (const item of this.items) item.take?.(wanted);
    if (this.keyed) this.keyed.find(wanted[this.subject] ?? "");
    else if (this.controls.length) {
      const [columns, choice] = await Promise.all([columnsOf(this.choices), this.choiceFor(wanted)]);
      if (asked !== this.asked) return;
      this.row = this.controls.some((name) => name in wanted) ? matching(columns, choice)[0] : this.start;
    }
    if (this.latest) await this.draw();
  }

  async updateControls() {
    const columns = await columnsOf(this.choices);
    this.widgets ??= this.controls.map((name) => {
      const choose = async (value, isPassing) => {
        record(this, await this.choiceFor({ [name]: value }, this.choice), isPassing);
      };
      const widget = (name === "time" ? slider : menu)(name, choose);
      const isFixed = new Set(columns[name]).size === 1 && (name === "condition" || columns[name][0] === "all");
      if (!isFixed) this.node.querySelector(".controls").append(widget.node);
      return widget;
    });
    const choice = {};
    this.controls.forEach((name, place) => {
      const options = new Set(matching(columns, choice).map((row) => columns[name][row]));
      choice[name] = columns[name][this.row];
      this.widgets[place].set(inOrder([...options], contents.orders[name]), choice[name]);
    });
    this.node.querySelector(".summary").textContent = columns.summary?.[this.row] ?? "";
    return (this.choice = choice);
  }
}

function inOrder(values, order = []) {
  return order.length ? values.toSorted((a, b) => order.indexOf(a) - order.indexOf(b)) : values;
}

/** The views that an item opens, each with the values of its subject. */
function targetsOf(item) {
  const held = item.opens.filter((name) => views.has(name)).map((name) => views.get(name));
  return Promise.all(held.map(async (view) => ({ view, values: await view.subjects() })));
}

for (const [name, described] of Object.entries(contents.views)) {
  views.set(name, new View(name, described, document.getElementById(`view-${name}`)));
}
