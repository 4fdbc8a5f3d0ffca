// The text of a table as rows of cells, by the rules of runtime/data/sheet.c and of libcsv.
import { isNumeral } from "./numerals.js";

// In order of precedence: a comma may be decimal and a space may be padding, so they come last.
const SEPARATORS = [";", "|", "\t", ",", " "];
const SAMPLED_ROWS = 200;
const WEIGHT_OF_PURE_ROW = 8;
const SHOWN_CELL_BYTES = 55;
const CELL_PADDING = /^[ \t\x1a\u00a0\u200b\ufeff]+|[ \t\x1a\u00a0\u200b\ufeff]+$/g;

const isBlank = (character) => character === " " || character === "\t";

// ---- Decoding ----

function decodeUtf32(bytes, isLittleEndian) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let text = "";
  for (let at = 4; at < bytes.length; at += 4)
    text += String.fromCodePoint(view.getUint32(at, isLittleEndian));
  return text;
}

function decodeTable(bytes, refuse) {
  const start = String.fromCharCode(...bytes.subarray(0, 4));
  const isUtf32 = start === "\xff\xfe\0\0" || start === "\0\0\xfe\xff";
  if (!isUtf32 && !/^(\xff\xfe|\xfe\xff)/.test(start)) return new TextDecoder().decode(bytes);
  const isLittleEndian = bytes[0] === 0xff;
  try {
    if (isUtf32) return decodeUtf32(bytes, isLittleEndian);
    return new TextDecoder(isLittleEndian ? "utf-16le" : "utf-16be", { fatal: true }).decode(bytes);
  } catch {
    return refuse(`its byte-order mark says UTF-${isUtf32 ? 32 : 16}, which it is not`);
  }
}

// ---- Cells ----

// An unquoted empty cell is null. `isOpen` says that the text ends inside quotes.
function splitCells(text, separator) {
  if (!text.includes('"')) {
    const cells = text.split(separator === "\n" ? "\0" : separator);
    const isEmpty = cells.length === 1 && !/[^ \t]/.test(text);
    return { cells: isEmpty ? [] : cells.map((cell) => cell || null), isOpen: false };
  }
  const cells = [];
  const isPadding = (at) => isBlank(text[at]) && text[at] !== separator;
  for (let at = 0; at <= text.length; at++) {
    while (isPadding(at)) at++;
    const start = at;
    if (text[at] !== '"') {
      while (at < text.length && (text[at] !== separator || separator === "\n")) at++;
      cells.push(text.slice(start, at) || null);
      continue;
    }
    let end;
    do {
      end = at = text.indexOf('"', at + 1);
      if (end < 0) return { cells: [...cells, `${text.slice(start + 1)}\n`], isOpen: true };
      for (at++; isPadding(at);) at++;
      if (at > end + 1 && text[at] === '"') at--;
    } while (at < text.length && (text[at] !== separator || separator === "\n"));
    cells.push(text.slice(start + 1, end).replaceAll('""', '"'));
  }
  return { cells, isOpen: false };
}

const hasOddQuotes = (text) => text.split('"').length % 2 === 0;

// Its line is 0 if there is no such row. Its kind is "cells", "comment", "tight" for a comment with
// no space after the `#`, or "error" if it starts as a spreadsheet's error does.
export function makeRow(cells = [], facts = {}) {
  const width = cells.findLastIndex((cell) => cell) + 1;
  return { cells, width, filled: cells.filter((cell) => cell).length, line: 0, ...facts };
}

export const cellOf = (row, column) => row.cells[column] ?? "";

// The start of a cell, made safe for a message.
export function showCell(cell) {
  const encoder = new TextEncoder();
  let shown = "";
  for (const character of cell) {
    if (encoder.encode(shown).length >= SHOWN_CELL_BYTES) return `${shown}...`;
    shown += /\p{Cc}/u.test(character) ? " " : character;
  }
  return shown;
}

export class Sheet {
  // `refuse` takes a reason, and throws.
  constructor(bytes, options, refuse) {
    const text = decodeTable(bytes, refuse);
    // Python's csv module writes \r\r\n on Windows.
    this.lines = text.split(/\r\r\n|\r\n|\r|\n/);
    if (!this.lines.at(-1)) this.lines.pop();
    Object.assign(this, { options, refuse, isEmpty: bytes.length === 0 });
    // Excel reads a first line such as `sep=;`.
    this.hint = /^"?sep=([;|\t, ])/.exec(text)?.[1];
    this.separator = options.separator ?? this.hint ?? this.chooseSeparator();
  }

  refuseAt(row, column, problem) {
    const shown = showCell(cellOf(row, column));
    const remark = shown.includes("\ufffd") ? ". The text is not UTF-8" : "";
    const cell = shown ? `\`${shown}\`` : "the cell";
    this.refuse(`row ${row.line}, column ${column + 1}: ${cell} ${problem}${remark}`);
  }

  lineAt(position) {
    if (this.lines[position].includes("\0"))
      this.refuse(
        `row ${position + 1} holds a zero byte, so it is not UTF-8 text. UTF-16 needs a ` +
          "byte-order mark, and raw numbers need the extension .bin",
      );
    return this.lines[position];
  }

  // Whether it starts as `#NOM?`, `#N/B` or the `#####` of a column that was too narrow.
  startsError(text) {
    const { separator } = this;
    const isSpelt = /^#[A-Z\u0080-\uffff]/.test(text);
    const goesOn = (c) =>
      c !== separator && !isBlank(c) && (isSpelt ? !/[a-z]/.test(c) : c === "#");
    let at = 1;
    while (at < text.length && goesOn(text[at])) at++;
    const isLong = new TextEncoder().encode(text.slice(0, at)).length > 2;
    while (isBlank(text[at]) && text[at] !== separator && separator !== " ") at++;
    return isLong && (at === text.length || text[at] === separator || isBlank(text[at]));
  }

  kindOf(text, followsComment, nextLine = "") {
    if (text[0] !== "#" || this.options.comments === false) return "cells";
    const isBanner = /^#+$/.test(text) && (followsComment || nextLine.startsWith("# "));
    if (this.options.comments || isBanner || isBlank(text[1])) return "comment";
    return this.startsError(text) ? "error" : "tight";
  }

  // A comment may follow a number, as in `1,2 # note`.
  withoutComment(text) {
    const hash = text.indexOf("#");
    if (!isBlank(text[hash - 1]) || this.options.comments === false) return text;
    const isSpaced = isBlank(text[hash + 1]);
    const startsCell = text[hash - 1] === "\t" && this.separator === "\t" && !isSpaced;
    const before = text.slice(0, hash).replace(/(?<=.)[ \t]+$/, "");
    const isComment = (/[\d."]$/.test(before) || isSpaced) && !startsCell && !hasOddQuotes(before);
    return isComment && !this.startsError(text.slice(hash)) ? before : text;
  }

  // Gives the cells, and the position of the row's last line.
  split(first, position, kind) {
    const joins = this.separator === " ";
    for (let text = first, last = position; ; text += `\n${this.lineAt(++last)}`) {
      const split = splitCells(joins ? text.replaceAll("\t", " ") : text, this.separator);
      const cells = split.cells.filter((cell) => cell !== null || !joins);
      const goesOn = split.isOpen && kind === "cells" && hasOddQuotes(text);
      if (goesOn && last + 1 < this.lines.length) continue;
      if (goesOn && !this.isChoosing)
        this.refuse(`row ${position + 1}, column ${cells.length}: a quote is never closed`);
      if (goesOn) cells.pop();
      return [cells.map((cell) => (cell ?? "").replace(CELL_PADDING, "")), last];
    }
  }

  // Blank rows and comments too.
  *rows() {
    // A tab at either end may be padding, so it says nothing of the separator.
    const margins = this.separator === "\t" && !this.isChoosing ? /^ +/ : /^[ \t]+|[ \t]+$/g;
    for (let position = 0, kind; position < this.lines.length; position++) {
      const line = position + 1;
      let text = this.lineAt(position).replace(margins, "");
      kind = this.kindOf(text, kind === "comment", this.lines[line]);
      text = kind === "comment" || kind === "tight" ? text.slice(1) : this.withoutComment(text);
      let cells = [];
      if (!this.hint || line > 1) [cells, position] = this.split(text, position, kind);
      const hasSpaceAfterComma = /^[^,]*, /.test(text);
      yield makeRow(cells, { line, kind, hasSpaceAfterComma, startsQuoted: text[0] === '"' });
    }
  }

  // Rows that split into numbers count most, then those with a number among text, and last any that
  // split at all. Every sentence splits at its spaces.
  scoreSeparator() {
    let [sampled, pure, mixed, split] = [0, 0, 0, 0];
    for (const { cells, filled, kind } of this.rows()) {
      if (kind === "comment") continue;
      const numbers = cells.length > 1 ? cells.filter(isNumeral).length : 0;
      pure += numbers > 0 && numbers === filled;
      mixed += numbers > 0 && numbers < filled;
      split += cells.length > 1;
      if (++sampled === SAMPLED_ROWS) break;
    }
    if (this.separator === " ") [mixed, split] = [pure > 0 ? 0 : mixed, 0];
    return (pure * WEIGHT_OF_PURE_ROW + mixed) * (SAMPLED_ROWS + 1) + split;
  }

  // A newline stands for none.
  chooseSeparator() {
    let [chosen, best] = ["\n", 0];
    this.isChoosing = true;
    for (this.separator of SEPARATORS) {
      const score = this.scoreSeparator();
      if (score > best) [chosen, best] = [this.separator, score];
    }
    this.isChoosing = false;
    return chosen;
  }
}
