// Searching a table's cells as they are shown: names, lists of names, numbers, and yes or no.

function cellText(value) {
  if (value === null) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return value;
  const size = Math.abs(value);
  if (Number.isInteger(value) && size < 1e15) return size < 1e4 ? String(value) : value.toLocaleString("en");
  if (size < 1e-4 || size >= 1e15) return value.toExponential(1);
  return size >= 100 ? value.toFixed(1) : String(Number(value.toPrecision(3)));
}

const searchable = new WeakMap();

/** A column's cells in lower case, with a space on either side of each word, so that a whole one is easily found. */
function wordsOf(values) {
  if (!searchable.has(values)) {
    const spaced = new Map();
    for (const value of new Set(values)) spaced.set(value, ` ${searchWords(cellText(value)).join(" ")} `);
    searchable.set(values, values.map((value) => spaced.get(value)));
  }
  return searchable.get(values);
}

/** A comma within a number does not end it. */
function searchWords(text) {
  return text.toLowerCase().replace(/(?<=\d),(?=\d{3})/g, "").split(/[\s;,]+/).filter(Boolean);
}

/** The `rows` in which some column contains each of the `words`. */
function containing(rows, columns, words) {
  if (!words.length) return rows;
  const texts = columns.map(wordsOf);
  return rows.filter((row) => words.every((word) => texts.some((own) => own[row].includes(word))));
}

/** Of `rows` that contain the `words`, those that have them whole, and in the column `key`, as far as any do. */
function closest(rows, columns, key, words) {
  for (const word of words) {
    const tiers = [key ? [key] : [], columns].map((own) => containing(rows, own, [` ${word} `]));
    rows = tiers.find((own) => own.length) ?? rows;
  }
  return rows;
}
