// Moving through the page. The address holds the place and every choice, as in #view-hub?hub.hub=ESR1, so that it can
// be copied, reloaded and gone back to. Views are drawn when they come near the screen.

const links = [...document.querySelectorAll("nav a")];

function parsed(hash) {
  const [place, query] = hash.slice(1).split(/\?(.*)/);
  return { place, choices: new URLSearchParams(query) };
}

function takeChoices() {
  const choices = [...parsed(location.hash).choices].map(([key, value]) => [...key.split("."), value]);
  const of = (view) => Object.fromEntries(choices.filter(([name]) => name === view.name).map((own) => own.slice(1)));
  return Promise.all([...views.values()].map((view) => view.take(of(view))));
}

/** Put a place and some choices in the address, and keep the others. The step that is left notes where the reader was. */
function visit(place, changed, isPassing = false) {
  const { choices } = parsed(location.hash);
  for (const [key, value] of changed) choices.set(key, value);
  const hash = `#${place}${choices.size ? `?${choices}` : ""}`;
  const seen = [...document.querySelectorAll("header, .view, section > dl, #methods")].find(
    (node) => node.getBoundingClientRect().bottom > 0,
  );
  const node = seen?.closest("[id]") ?? document.getElementById("top");
  history.replaceState({ place: node.id, offset: node.getBoundingClientRect().top }, "");
  if (hash !== location.hash) history[isPassing ? "replaceState" : "pushState"](null, "", hash);
  return takeChoices();
}

function record(view, choice, isPassing) {
  const changed = Object.entries(choice).map(([name, value]) => [`${view.name}.${name}`, value]);
  return visit(view.node.id, changed, isPassing && parsed(location.hash).place === view.node.id);
}

/** Show what a row of a table or a mark of a figure is about. */
async function openView(view, row) {
  await record(view, await view.choiceFor(row));
  await scrollToPlace(view.node.id);
}

/** The views above a place change their height as they are drawn, so the nearest are drawn before going there. */
async function scrollToPlace(place, offset = 0) {
  const node = document.getElementById(place);
  for (let round = 0; node && round < 3; round++) {
    if (round) await Promise.all([...views.values()].filter(isNear).map((view) => (view.latest ? view.drawing : view.draw())));
    if (place === "top" && !offset) return scroll(0, 0);
    node.scrollIntoView();
    if (offset) scrollBy(0, node.getBoundingClientRect().top - offset);
  }
}

async function restore(state) {
  await takeChoices();
  await scrollToPlace(state?.place ?? (parsed(location.hash).place || "top"), state?.offset);
  onScroll();
}

function isNear(view) {
  const { top, bottom } = view.node.getBoundingClientRect();
  return bottom > -innerHeight && top < 2 * innerHeight;
}

function onScroll() {
  for (const view of views.values()) if (!view.latest && isNear(view)) view.draw().then(onScroll);
  const top = (link) => document.getElementById(link.hash.slice(1)).getBoundingClientRect().top;
  const passed = links.filter((link) => link.offsetParent && top(link) < 90);
  for (const link of links) link.ariaCurrent = link === (passed.at(-1) ?? links[0]) ? "location" : null;
}

for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", async (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const { place, choices } = parsed(link.hash);
    await visit(place, choices);
    await scrollToPlace(place);
  });
}
history.scrollRestoration = "manual";
addEventListener("popstate", (event) => restore(event.state));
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
restore(history.state).then(() => setTimeout(drawNext, 1000));
