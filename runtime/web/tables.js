// Reads the numbers of a table, by the rules and in the words of runtime/data/table.c. A test gives
// both the same files.
import { findByName } from "./columns.js";
import { findByPosition, isMissing, isRule, namedWidth, refuseNoNumber } from "./layout.js";
import { isFloatType } from "./numbers.js";
import { cellValue, parseCell } from "./numerals.js";
import { Sheet, cellOf, showCell } from "./sheet.js";

// ---- Options, as in `price,qty,rows=3-` ----

function parseTableRange(text) {
  const [, first, dash, last] = /^(\d+)(?:(-)(\d*))?$/.exec(text) ?? [];
  const range = { first: Number(first), last: !dash ? Number(first) : Number(last || Infinity) };
  return range.first > 0 && range.first <= range.last ? range : undefined;
}

const oneOf = (meanings) => (text) => new Map(Object.entries(meanings)).get(text.toLowerCase());

// Each has its reader, and what it takes.
const TABLE_OPTIONS = new Map([
  ["rows", [parseTableRange, "rows from 1, as in 3-100 or 3-"]],
  ["columns", [parseTableRange, "columns from 1, as in 2, 2-4 or 2-"]],
  [
    "separator",
    [
      oneOf({ comma: ",", semicolon: ";", tab: "\t", space: " ", bar: "|", none: "\n" }),
      "comma, semicolon, tab, space, bar or none",
    ],
  ],
  ["decimal", [oneOf({ point: ".", comma: "," }), "point or comma"]],
  ["comments", [oneOf({ yes: true, no: false }), "yes or no"]],
  ["missing", [(text) => text]],
]);

// `joint` goes between the file's name, as it was given, and a further option.
function parseTableOptions(part, refuse) {
  const options = { names: [], columns: [], missing: [], joint: part ? "," : ":" };
  for (const item of part ? part.split(",") : []) {
    if (!item) refuse(`\`:${part}\` has a comma with no name beside it`);
    const [, written = "", text] = /^(.*?)=(.*)$/s.exec(item) ?? [];
    const key = written.toLowerCase();
    const [read, takes] = TABLE_OPTIONS.get(key) ?? [];
    const value = read ? read(text) : item;
    if (value === undefined) refuse(`\`${item}\` is wrong: \`${written}\` takes ${takes}`);
    if (!read) options.names.push(item);
    else if (Array.isArray(options[key])) options[key].push(value);
    else options[key] = value;
  }
  if (options.names.length > 0 && options.columns.length > 0)
    refuse("pick columns by name or with `columns=`, but not both");
  return options;
}

// ---- Numbers ----

const markName = (mark) => (mark === "." ? "point" : "comma");

// One pass assumes the usual decimal mark, and that a column which is empty in the first row stays
// so. If a later row shows otherwise, a second pass starts with what the first has learnt.
class TableReader {
  constructor(sheet, layout, types) {
    Object.assign(this, { sheet, layout, types, options: sheet.options });
    this.point = sheet.options.decimal ?? (sheet.separator === ";" ? "," : ".");
    this.isUsed = [];
    this.noteUsedColumns(layout.first);
  }

  noteUsedColumns({ cells, width }) {
    for (let column = 0; column < width; column++) this.isUsed[column] ||= cells[column] !== "";
  }

  // A column that is empty throughout is left out if it is unnamed, or a margin.
  chooseColumns(hasMargin) {
    const { header, picked, labels, shift } = this.layout;
    const named = namedWidth(this.layout);
    const columns = (this.columns = [...picked]);
    for (let k = labels; picked.length === 0 && k < Math.max(named, this.isUsed.length); k++) {
      const isExpected = named ? cellOf(header, k - shift) : columns.length > 0 || !hasMargin;
      if (isExpected || this.isUsed[k]) columns.push(k);
    }
  }

  noteNotation({ marks, mark }, row, column) {
    if (marks === "ambiguous") this.ambiguous[mark] ??= { row, column };
    if (marks !== "decimal" && marks !== "grouped") return;
    this.showsGrouping ||= marks === "grouped";
    if (mark !== this.point && this.options.decimal)
      this.sheet.refuseAt(row, column, `has no decimal ${markName(this.point)}`);
    if (mark !== this.point && this.showsPoint) {
      const other = `${this.showsPoint} a decimal ${markName(this.point)}`;
      this.sheet.refuseAt(row, column, `needs a decimal ${markName(mark)}, and ${other}`);
    }
    this.hasMisread ||= mark !== this.point && Object.keys(this.ambiguous).length > 0;
    this.point = mark;
    this.showsPoint ??= `row ${row.line}, column ${column + 1}`;
  }

  // Gives a string if the cell is no `type`.
  readCell(row, column, type) {
    const cell = row.cells[column];
    if (isMissing(this.options, cell))
      return isFloatType(type)
        ? NaN
        : "stands for no number, and only a float can be NaN: read the column into floats, or " +
            "leave it out";
    const numeral = parseCell(cell);
    if (!numeral) {
      const others =
        this.rows > 0 ? `${this.layout.first.line}-${row.line - 1}` : `${row.line + 1}-`;
      refuseNoNumber(this.sheet, row, column, others);
    }
    this.noteNotation(numeral, row, column);
    return cellValue(numeral, this.point, type);
  }

  // Cells that are too few or too many may have slipped into other columns.
  checkWidth(row, needed) {
    const { header, first, shift, picked } = this.layout;
    const most = header.line ? header.cells.length + shift : first.cells.length;
    if (row.cells.length < needed)
      this.sheet.refuse(
        `row ${row.line}, column ${row.cells.length + 1}: the row ends, where the table has ` +
          `${needed} columns. If it is not data, \`${this.options.joint}rows=A-B\` after the ` +
          "file's name says which rows are",
      );
    if (row.width > most && (picked.length > 0 || header.line)) {
      const problem = `lies beyond the ${most} columns of row ${header.line || first.line}`;
      this.sheet.refuseAt(row, row.width - 1, problem);
    }
  }

  isCommentOrRule(row, width) {
    const { joint } = this.options;
    if (
      row.kind === "tight" &&
      row.cells.length === width &&
      width > 1 &&
      !this.columns.includes(0)
    )
      this.sheet.refuse(
        `row ${row.line} starts with \`#\`, as a comment does, but has the cells of data. After ` +
          `the file's name, write \`${joint}comments=no\` if it is data, or ` +
          `\`${joint}comments=yes\``,
      );
    const isShaped = row.cells.length >= width && row.width <= this.layout.first.cells.length;
    if (row.kind !== "cells" && (row.kind !== "error" || !isShaped)) return true;
    return this.rows === 0 && width > 1 && isRule(this.sheet, row);
  }

  // A lone `""` is how pandas writes an empty cell in a single column.
  readRow(row, width) {
    if (this.isCommentOrRule(row, width)) return;
    if (row.filled === 0 && !(width === 1 && row.cells.length === 1 && row.startsQuoted)) {
      if (this.rows > 0) this.emptyLines.push(row.line);
      return;
    }
    this.skippedRows = this.emptyLines.length;
    this.checkWidth(row, width);
    if (Math.max(row.width, width) > this.layout.labels + this.columns.length)
      this.noteUsedColumns(row);
    for (const column of this.columns) {
      const value = this.readCell(row, column, this.types[this.data.length % this.types.length]);
      if (typeof value === "string") this.misfit ??= { row, column, problem: value };
      this.data.push(value);
    }
    this.rows++;
  }

  readRows() {
    const { header, first, firstLine } = this.layout;
    const named = header.line ? namedWidth(this.layout) : first.width;
    const width = this.columns.reduce((most, column) => Math.max(most, column + 1), named);
    Object.assign(this, { data: [], rows: 0, emptyLines: [], skippedRows: 0, ambiguous: {} });
    this.hasMisread = this.misfit = undefined;
    for (const row of this.sheet.rows()) {
      if (row.line > this.options.rows?.last) break;
      if (row.line >= firstLine) this.readRow(row, width);
    }
  }

  refuseCell({ row, column }, problem) {
    const shown = showCell(row.cells[column]);
    const cell = shown ? `\`${shown}\`` : "the empty cell";
    this.sheet.refuse(`row ${row.line}, column ${column + 1}: ${cell} ${problem}`);
  }

  // The mark that is not decimal groups thousands only if some number shows that it does.
  readNumbers() {
    this.chooseColumns(true);
    const assumed = this.columns.length;
    this.readRows();
    this.chooseColumns(this.rows > 1 || this.layout.firstLine > 1);
    if (this.hasMisread || this.columns.length !== assumed) this.readRows();
    const { joint, decimal } = this.options;
    const other = this.point === "." ? "," : ".";
    if (this.ambiguous[other] && !this.showsGrouping && !decimal)
      this.refuseCell(
        this.ambiguous[other],
        `is ambiguous: its ${markName(other)} may be decimal or group thousands. After the ` +
          `file's name, write \`${joint}decimal=point\` or \`${joint}decimal=comma\``,
      );
  }

  // `wanted` has null for a size that is open.
  shapeFor(wanted) {
    const { rows, sheet } = this;
    const columns = this.columns.length;
    if (wanted.length === 1 && rows > 1 && columns > 1) {
      const mayBeDecimal = columns === 2 && sheet.separator === "," && !this.layout.header.line;
      sheet.refuse(
        `it has ${rows} rows of ${columns} columns, where the array has one axis. After the ` +
          "file's name, `:NAME` or `:columns=2` picks a column" +
          (mayBeDecimal ? ", and `:separator=none` makes the commas decimal" : ""),
      );
    }
    const shape = wanted.length === 1 ? [rows * columns] : [rows, columns];
    const spell = (sizes) => sizes.map((size) => size ?? "?").join(" x ");
    if (wanted.some((size, axis) => size !== null && size !== shape[axis]))
      sheet.refuse(`its size is ${spell(shape)}, where ${spell(wanted)} is needed`);
    return shape;
  }
}

// A file of text, which becomes an array once a parameter says which columns and types it wants.
export class StoredTable {
  // `part` is what would follow the colon on the command line. `refuse` takes a reason, and throws.
  constructor(name, bytes, part, refuse) {
    Object.assign(this, { name, bytes, part, refuse });
  }

  toArray({ fields, field_names, complex }, wanted, log) {
    const { refuse } = this;
    if (wanted.length > 2)
      refuse(`a table has one or two axes, and the array has ${wanted.length}; use .npy`);
    const sheet = new Sheet(this.bytes, parseTableOptions(this.part, refuse), refuse);
    const names = complex ? ["re", "im"] : (field_names?.split(",") ?? []);
    const layout = findByName(sheet, names) ?? findByPosition(sheet);
    layout.firstLine = sheet.options.rows?.first ?? layout.firstLine;
    const reader = new TableReader(sheet, layout, fields);
    reader.readNumbers();
    const shape = reader.shapeFor(wanted);
    const { misfit, skippedRows, emptyLines, data } = reader;
    if (misfit) reader.refuseCell(misfit, misfit.problem);
    if (skippedRows > 0)
      log(
        `gpuc: ${this.name}: skipped ${skippedRows} empty row${skippedRows > 1 ? "s" : ""} ` +
          `between rows of data, from row ${emptyLines[0]}`,
      );
    return { shape, data };
  }
}
