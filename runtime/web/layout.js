// Where the data of a table lies if its columns go by position, by the rules of
// runtime/data/layout.c, which gives the reasons. Any doubt is an error that `rows=` settles.
//
// A layout has the `header` and the `first` row of data, the `firstLine` that may hold data, the
// `picked` columns, `labels` (1 if the first column holds row labels) and `shift` (1 if the header
// has no cell for those).
import { isNumeral } from "./numerals.js";
import { cellOf, makeRow, showCell } from "./sheet.js";

const NO_VALUE = /^(na|n\/a|n\.a\.|nd|n\.d\.|null|nil|none|error|missing|\u2013|\u2014)$/i;
const SAMPLED_FLOATS = 100;

// ---- Cells and rows ----

// Whether it is a name or a phrase, rather than a spoilt number such as `$5`, `<LOD` or `N/A`.
function isWording(cell) {
  if (NO_VALUE.test(cell) || /^Err:./s.test(cell)) return false;
  if (/^[#<>~]/.test(cell) && !/^<.*>$/s.test(cell)) return false;
  return /^[a-z]|[a-z\u{80}-\u{10ffff}]{3}/iu.test(cell) || !/\d|^[-?.*]/.test(cell);
}

export const isMissing = ({ missing }, cell) => !cell || cell === "NA" || missing.includes(cell);
const isWhole = (cell) => /^-?\d+$/.test(cell);

// pandas names the columns of a plain array 0, 1, 2 and so on.
const countsFromZero = ({ cells, width }, first) =>
  width > first && cells.slice(first, width).every((cell, k) => cell === String(k));

// What the cells of a row are, in the columns from `first` on that the options do not leave out.
export function takeCensus({ options }, row, first = 0) {
  const census = { filled: 0, numbers: 0, missing: 0, words: 0, firstOther: -1 };
  const isInView = (column) =>
    options.columns.length === 0 ||
    options.columns.some((range) => range.first <= column + 1 && column < range.last);
  row.cells.forEach((cell, column) => {
    if (column < first || !cell || !isInView(column)) return;
    census.filled++;
    if (isNumeral(cell)) census.numbers++;
    else if (isMissing(options, cell)) census.missing++;
    else {
      census.words += isWording(cell);
      if (census.firstOther < 0) census.firstOther = column;
    }
  });
  return census;
}

// Whether it only underlines a header.
export function isRule({ separator }, { cells, filled }) {
  const mayBeData = !" |".includes(separator) && (cells.length > 1 || separator === "\n");
  const text = cells.join("");
  return !mayBeData && /^[-=+:]*$/.test(text) && text.length > 2 * filled;
}

export const isComment = ({ kind }) => kind === "comment" || kind === "tight";

const isNoise = (sheet, row) =>
  row.filled === 0 ||
  isComment(row) ||
  isRule(sheet, row) ||
  (row.kind === "error" && row.cells.length === 1 && sheet.separator !== "\n");

function* rowsWithoutNoise(sheet) {
  for (const row of sheet.rows()) if (!isNoise(sheet, row)) yield row;
}

const nextRow = (rows) => rows.next().value ?? makeRow();

export function findLabels({ separator }, layout) {
  const { header, first } = layout;
  const [corner, label] = [cellOf(header, 0), cellOf(first, 0)];
  const isText = label !== "" && !isNumeral(label) && isWording(label);
  const isNoTitle = separator !== "," && (isText || (separator !== " " && label === "1"));
  const isShort = header.filled === header.cells.length && header.filled + 1 === first.cells.length;
  const isUnnamed =
    !corner &&
    header.filled + 1 === header.width &&
    first.width <= header.width &&
    header.width <= first.cells.length;
  const hasLabels = (header.startsQuoted && first.startsQuoted) || (header.filled > 1 && isNoTitle);
  layout.shift = header.line && isShort && hasLabels ? 1 : 0;
  layout.labels =
    header.line && (layout.shift || isUnnamed || /^Unnamed: 0$/i.test(corner)) ? 1 : 0;
}

// ---- The first row of data ----

// `otherRows` are those that would leave this one out.
export function refuseNoNumber(sheet, row, column, otherRows) {
  const { joint } = sheet.options;
  const shown = showCell(cellOf(row, column));
  sheet.refuseAt(
    row,
    column,
    `is not a number. After the file's name, \`${joint}missing=${shown}\` ` +
      `takes it for an empty cell, \`${joint}rows=${otherRows}\` leaves the row out, and ` +
      `\`${joint}NAME,NAME\` picks columns`,
  );
}

function refuseDoubtful(sheet, row, doubt, nextLine) {
  const { joint } = sheet.options;
  sheet.refuseAt(
    row,
    0,
    `${doubt}. After the file's name, write \`${joint}rows=${nextLine}-\` if the data starts ` +
      `below, or \`${joint}rows=${row.line}-\` if this row is data`,
  );
}

function holdsData(sheet, { header, first, labels, shift }) {
  const { firstOther, numbers } = takeCensus(sheet, first, labels);
  const fitsHeader = header.line > 0 && header.cells.length + shift === first.cells.length;
  return firstOther < 0 && (numbers > 0 || isNumeral(cellOf(first, 0)) || fitsHeader);
}

// Leaves the row above it as the header.
function findFirstRow(sheet, layout, rows) {
  const start = sheet.options.rows?.first;
  for (let hasPassedData = false; (layout.first = nextRow(rows)).line;) {
    findLabels(sheet, layout);
    const isData = holdsData(sheet, layout);
    if (start ? layout.first.line >= start : isData) return;
    hasPassedData ||= isData && layout.header.line > 0;
    if (!hasPassedData) layout.header = layout.first;
  }
}

function refuseWithoutData(sheet, { header }) {
  if (sheet.isEmpty) sheet.refuse("it is empty");
  if (sheet.options.rows) sheet.refuse("it has no numbers in those rows");
  if (!header.line) sheet.refuse("it holds no numbers");
  for (const row of rowsWithoutNoise(sheet)) {
    const { numbers, firstOther } = takeCensus(sheet, row);
    if (numbers > 0 && row.cells.length === header.cells.length)
      refuseNoNumber(sheet, row, firstOther, `${row.line + 1}-`);
  }
  const column = Math.max(takeCensus(sheet, header).firstOther, 0);
  sheet.refuseAt(header, column, "is not a number, and no row holds only numbers");
}

// ---- What stands above it ----

const isProse = (sheet, row, data) =>
  sheet.separator === " " || (row.hasSpaceAfterComma && !data.hasSpaceAfterComma);

function hasShapeOfHeader(sheet, { header, first, labels, shift }) {
  if (header.width > first.cells.length)
    return first.cells.length > 1 && !isProse(sheet, header, first);
  const isNamed = (cell, column) => column < labels || !cell || cellOf(header, column - shift);
  return header.line > 0 && first.cells.every(isNamed);
}

function isWorded(sheet, row) {
  const { numbers, missing, words } = takeCensus(sheet, row);
  const repeats = row.filled > 1 && new Set(row.cells.slice(0, row.width)).size === 1;
  return numbers + missing === 0 && words > 0 && !repeats;
}

// Whether a row that is not the header could be data with a mistake in it.
function couldBeData(sheet, { header, first }, row) {
  const { filled, numbers, words, firstOther } = takeCensus(sheet, row);
  const fits = row.cells.length >= first.width && row.width <= first.cells.length;
  const startsWorded =
    firstOther >= 0 &&
    takeCensus(sheet, row, firstOther).filled === filled &&
    isWording(row.cells[firstOther]);
  if (header.line) return fits && !startsWorded;
  return numbers > words || (fits && (!startsWorded || row.filled >= first.filled));
}

// Below a header, every row is data. A blank line sets apart what stands above a header.
function checkTitles(sheet, layout) {
  const { header, first, labels } = layout;
  const mayHaveTwin = sheet.separator === " " && first.width > 1;
  const couldBeHeader = (row) =>
    isWorded(sheet, row) && row.width === first.width && row.filled + labels >= first.filled;
  let spoilt, twin, followsHeader;
  for (const row of sheet.rows()) {
    if (row.line >= first.line) break;
    if (row.filled === 0 && row.kind === "cells" && row.line < header.line)
      spoilt = twin = followsHeader = undefined;
    if (isNoise(sheet, row)) continue;
    if (row.line === header.line || couldBeHeader(row)) {
      if (followsHeader && !mayHaveTwin) twin ??= row;
      followsHeader = true;
    } else if ((followsHeader && !header.line) || couldBeData(sheet, layout, row)) {
      spoilt ??= row;
    }
  }
  const row = spoilt ?? twin;
  if (!row) return;
  const { firstOther } = takeCensus(sheet, row);
  if (firstOther < 0) refuseDoubtful(sheet, row, "may be a name or an empty cell", first.line);
  refuseNoNumber(sheet, row, firstOther, `${first.line}-`);
}

// A header with too few names shows that the rows were split wrongly, or start with labels.
function checkShortHeader(sheet, { header, first }, second) {
  const { joint, columns } = sheet.options;
  if (header.filled < 2 || header.filled >= first.filled || columns.length > 0) return;
  if (sheet.separator === "," && !isProse(sheet, header, first))
    sheet.refuse(
      `row ${header.line} names ${header.filled} columns, and row ${first.line} has ` +
        `${first.filled}, so its commas may be decimal or group thousands. If they separate ` +
        `columns, write \`${joint}columns=1-\` after the file's name`,
    );
  const label = cellOf(first, 0);
  const mayBeLabel =
    sheet.separator === " "
      ? label === "1" && cellOf(second, 0) === "2"
      : isWhole(label) && sheet.separator !== ",";
  if (header.cells.length + 1 === first.filled && mayBeLabel && isWorded(sheet, header))
    sheet.refuseAt(
      first,
      0,
      `may be a row's label, since row ${header.line} has no name for it. After the file's name, ` +
        `write \`${joint}columns=2-\` if it is, or \`${joint}columns=1-\``,
    );
}

// ---- Headers that are made of numbers ----

// pandas writes every float with a point.
function allAreFloats(second, rows) {
  for (let k = 0, row = second; k < SAMPLED_FLOATS && row.line; k++, row = nextRow(rows))
    if (isWhole(cellOf(row, 0))) return false;
  return true;
}

function checkNumberedHeader(sheet, layout, second, rows) {
  const { first } = layout;
  const label = cellOf(second, 0);
  if (first.filled + 1 === first.width && !cellOf(first, 0) && label) {
    if (isNumeral(label) ? isWhole(label) && countsFromZero(first, 1) : isWording(label))
      Object.assign(layout, { header: first, first: second, labels: 1 });
    else if (label === "0" || label === "1")
      refuseDoubtful(sheet, first, "is empty, as in a header over row labels", second.line);
    return;
  }
  if (!countsFromZero(first, 0) || label === String(first.width)) return;
  if ((first.width > 1 && sheet.separator !== " ") || allAreFloats(second, rows)) {
    const doubt = "may be a column's name, as pandas numbers them from 0";
    refuseDoubtful(sheet, first, doubt, second.line);
  }
}

// ---- The whole ----

export const namedWidth = ({ header, shift }) => (header.line ? header.width + shift : 0);

function pickByPosition(sheet, layout) {
  const width = Math.max(namedWidth(layout), layout.first.width);
  return sheet.options.columns.flatMap(({ first, last }) => {
    const highest = Math.max(first, last === Infinity ? width : last);
    if (highest > layout.first.cells.length)
      sheet.refuse(`row ${layout.first.line} has no column ${highest}`);
    return Array.from({ length: highest - first + 1 }, (_, k) => first + k - 1);
  });
}

export function findByPosition(sheet) {
  const layout = { header: makeRow(), shift: 0, labels: 0 };
  const rows = rowsWithoutNoise(sheet);
  findFirstRow(sheet, layout, rows);
  if (!layout.first.line) refuseWithoutData(sheet, layout);
  const isTold = Boolean(sheet.options.rows);
  const lastTitle = layout.header.line;
  const isShaped = hasShapeOfHeader(sheet, layout);
  const second = nextRow(rows);
  if (!isShaped) checkShortHeader(sheet, layout, second);
  if (!isShaped || !(isTold || isWorded(sheet, layout.header)))
    Object.assign(layout, { header: makeRow(), shift: 0, labels: 0 });
  if (!isTold && !layout.header.line && second.line)
    checkNumberedHeader(sheet, layout, second, rows);
  if (!isTold && lastTitle) checkTitles(sheet, layout);
  layout.firstLine = (layout.header.line || lastTitle) + 1;
  layout.picked = pickByPosition(sheet, layout);
  return layout;
}
