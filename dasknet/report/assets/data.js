// The page's data. A data set is unpacked when it is first needed. Users' text goes into the page only as text nodes.

const contents = JSON.parse(document.getElementById("contents").textContent);
const unpacked = new Map();

async function unpack(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const [labels, columns] = await new Response(stream).json();
  for (const [name, own] of Object.entries(labels)) columns[name] = columns[name].map((code) => own[code] ?? null);
  return columns;
}

/** A data set, as an array for each column. */
function columnsOf(number) {
  if (!unpacked.has(number)) unpacked.set(number, unpack(contents.data[number]));
  return unpacked.get(number);
}

/** The positions of the rows that agree with `choice` in the columns that they share. */
function matching(columns, choice) {
  const tests = Object.entries(choice).filter(([name]) => name in columns);
  const count = Object.values(columns)[0].length;
  const rows = [];
  for (let row = 0; row < count; row++) {
    if (tests.every(([name, value]) => columns[name][row] === value)) rows.push(row);
  }
  return rows;
}

function rowAt(columns, row) {
  return Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[row]]));
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(text, label, onclick) {
  return element("button", { type: "button", ariaLabel: label, title: label, onclick }, text);
}
