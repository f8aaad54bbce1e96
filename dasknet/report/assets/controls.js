// The controls of a view. `choose` takes a value, and whether it is only a passing one that Back should skip.

const LONG_MENU = 20;
const FRAME_MILLISECONDS = 1200;

function menu(name, choose) {
  let options = [];
  const select = element("select", { name, onchange: () => choose(options[select.selectedIndex]) });
  const step = (by) => choose(options.at((select.selectedIndex + by) % options.length));
  const steps = [button("‹", `Previous ${name}`, () => step(-1)), button("›", `Next ${name}`, () => step(1))];
  const suggestions = element("datalist", { id: `list-${document.querySelectorAll("datalist").length}` });
  const search = element("input", { type: "search", placeholder: "Find", ariaLabel: `Find a ${name}` });
  search.setAttribute("list", suggestions.id);
  document.body.append(suggestions);
  search.onfocus = () => suggestions.replaceChildren(...options.map((own) => new Option(own)));
  search.oninput = () => search.setCustomValidity("");
  search.onchange = () => {
    const typed = search.value.trim().toLowerCase();
    if (!typed) return;
    const tests = [(own) => own === typed, (own) => own.startsWith(typed), (own) => own.includes(typed)];
    const found = tests.map((test) => options.find((own) => test(own.toLowerCase()))).find(Boolean);
    search.setCustomValidity(found ? "" : `This page has no such ${name}.`);
    if (!search.reportValidity()) return;
    search.value = "";
    choose(found);
  };
  return {
    node: element("span", {}, element("label", {}, name, select), ...steps, search),
    set(values, value) {
      if (values.length !== options.length || values.some((own, place) => own !== options[place])) {
        select.replaceChildren(...values.map((own) => new Option(own)));
      }
      options = values;
      select.selectedIndex = values.indexOf(value);
      for (const own of steps) own.hidden = values.length < 2;
      search.hidden = values.length <= LONG_MENU;
    },
  };
}

function slider(name, choose) {
  let [options, timer] = [[], null];
  const range = element("input", { type: "range", name, min: 0, oninput: () => choose(options[range.value], true) });
  const output = element("output");
  const advance = () => choose(options[(range.valueAsNumber + 1) % options.length], true);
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
