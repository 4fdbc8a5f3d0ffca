// Finds the header that has the wanted names, by the rules of runtime/data/layout_by_name.c.
import { findLabels, isComment, isRule, takeCensus } from "./layout.js";
import { makeRow, showCell } from "./sheet.js";

const LISTED_NAMES_LENGTH = 86;

// `Unit price` is the column of a field `unit_price`, and `at_x` that of `at.x`.
const foldName = (name) => name.replace(/[ .-]/g, "_").replace(/[A-Z]/g, (c) => c.toLowerCase());
const areAlike = (a, b) => foldName(a) === foldName(b);

// As `x` is of `at.x`.
const isLastPart = (part, name) =>
  part !== "" && name.at(-part.length - 1) === "." && areAlike(part, name.slice(-part.length));

// The positions of the closest matches.
function findName(cells, name) {
  for (const matches of [(a, b) => a === b, areAlike, isLastPart]) {
    const found = cells.flatMap((cell, column) => (matches(cell, name) ? [column] : []));
    if (found.length > 0) return found;
  }
  return [];
}

const countMatches = (row, names) =>
  names.filter((name) => findName(row.cells, name).length > 0).length;

// The row with the most names, or if none has any, the last that has no number above one that has.
// numpy.savetxt writes its header as a comment, just above the data.
function findHeader(sheet, names) {
  const start = sheet.options.rows?.first;
  let [header, comment, best, hasMetNumbers] = [makeRow(), null, 0, false];
  for (const row of sheet.rows()) {
    if (row.filled > 0 && isComment(row)) comment = row;
    if (row.filled === 0 || isComment(row) || isRule(sheet, row)) continue;
    const { numbers } = takeCensus(sheet, row);
    let [candidate, matches] = [row, start && row.line >= start ? 0 : countMatches(row, names)];
    if (matches === 0 && numbers > 0 && comment?.width === row.cells.length)
      [candidate, matches] = [comment, countMatches(comment, names)];
    const isData = start ? row.line >= start : numbers === row.filled;
    hasMetNumbers ||= numbers > 0 || isData;
    if (matches > best || (best === 0 && !hasMetNumbers)) [header, best] = [candidate, matches];
    comment = null;
    if (best === names.length || isData) break;
  }
  return header;
}

function findRowBelow(sheet, header) {
  const start = Math.max(header.line + 1, sheet.options.rows?.first ?? 0);
  for (const row of sheet.rows())
    if (row.line >= start && row.filled > 0 && !isComment(row) && !isRule(sheet, row)) return row;
  return makeRow();
}

function refuseUnmatched(sheet, header, name) {
  const { joint } = sheet.options;
  if (!header.line)
    sheet.refuse(
      `it has no header, so no column \`${showCell(name)}\`. To pick columns by position, write ` +
        "`:columns=1-2` after the file's name",
    );
  const listed = [];
  for (const cell of header.cells.filter(Boolean)) {
    const isFull = listed.join(", ").length > LISTED_NAMES_LENGTH;
    listed.push(isFull ? "..." : `\`${showCell(cell)}\``);
    if (isFull) break;
  }
  sheet.refuse(
    `row ${header.line} has no column \`${showCell(name)}\`, only ${listed.join(", ")}. ` +
      `After the file's name, \`${joint}NAME,NAME\` or \`${joint}columns=1-2\` picks columns in ` +
      "the array's order",
  );
}

function pickByName(sheet, { header, shift }, names) {
  const picked = [];
  for (const name of names) {
    const found = findName(header.cells, name);
    const column = found[0] + shift;
    const isTaken = picked.some((other, k) => other === column && !areAlike(names[k], name));
    if (found.length === 0 || isTaken) refuseUnmatched(sheet, header, name);
    if (found.length > 1)
      sheet.refuseAt(
        header,
        found.at(-1),
        `names column ${found[0] + 1} too. To pick one, write \`:columns=${column + 1}\` after ` +
          "the file's name",
      );
    picked.push(column);
  }
  return picked;
}

// A name that is a field's goes to that field, wherever it stands. The rest keep their order.
function inOrderOfFields(names, fields) {
  const ordered = fields.map(() => null);
  const rest = names.filter((name) => {
    const [field] = findName(fields, name);
    if (ordered[field] !== null) return true;
    ordered[field] = name;
    return false;
  });
  return ordered.map((name) => name ?? rest.shift());
}

// Null if nothing names columns, or if only a struct's `fields` do and the table has no header.
export function findByName(sheet, fields) {
  const { names: asked, columns } = sheet.options;
  if (asked.length === 0 && (fields.length === 0 || columns.length > 0)) return null;
  const names =
    asked.length === fields.length ? inOrderOfFields(asked, fields) : asked.length ? asked : fields;
  const header = findHeader(sheet, names);
  const layout = { header, first: findRowBelow(sheet, header), firstLine: header.line + 1 };
  findLabels(sheet, layout);
  const isTitle = header.width + layout.shift !== layout.first.width || !header.line;
  if (asked.length === 0 && isTitle && countMatches(header, names) === 0) return null;
  return { ...layout, picked: pickByName(sheet, layout, names) };
}
