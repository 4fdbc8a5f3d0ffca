// Collects a launch's trace lines. Threads append records in any order to a bounded buffer. If it
// overflows, the last line that would be printed from it becomes the cut-off: the true first lines
// come no later. The launch then runs again from copies of its buffers, recording fewer each time.
import { WORD_BYTES, wordsAs } from "./buffers.js";
import { formatValue } from "./text.js";

const LINE_LIMIT = 1000;
const RECORD_CAPACITY = 32 * LINE_LIMIT;
const KEY_WORDS = 4; // a record is a key, the number of its `trace`, then the values
const TRACE_HEADER = { claimed: 5, totalLow: 6, totalHigh: 7, words: 8 };

// Gives the header's words, and each record's first word in the order of printing.
function sortRecords(bytes, recordWords) {
  const words = new Int32Array(bytes);
  const header = new Uint32Array(bytes, 0, TRACE_HEADER.words);
  const length = Math.min(header[TRACE_HEADER.claimed], RECORD_CAPACITY);
  const records = Array.from({ length }, (_, k) => TRACE_HEADER.words + k * recordWords);
  records.sort((a, b) => {
    let k = 0;
    while (k < KEY_WORDS - 1 && words[a + k] === words[b + k]) k++;
    return words[a + k] - words[b + k];
  });
  return { header, records };
}

function formatRecord(lines, bytes, record) {
  let next = record + KEY_WORDS;
  const read = (type) => wordsAs(type, bytes)[next++];
  const format = (piece) =>
    formatValue(piece.type === "bool" ? read("bool") !== 0 : read(piece.type), piece);
  return lines[read("u32")]
    .map((piece) => (typeof piece === "string" ? piece : format(piece)))
    .join("");
}

function logLines(log, lines, bytes, { header, records }) {
  records.slice(0, LINE_LIMIT).forEach((record) => log(formatRecord(lines, bytes, record)));
  const rest =
    header[TRACE_HEADER.totalHigh] * 2 ** 32 + header[TRACE_HEADER.totalLow] - LINE_LIMIT;
  if (rest > 0) log(`... and ${rest} more trace line${rest === 1 ? "" : "s"}`);
}

// `work` dispatches the whole launch.
export async function dispatchTraced(launch, work, log) {
  const { gpu, place } = launch;
  const { record_words, lines } = launch.description.traces;
  // Nothing that depends on an earlier fault may be printed.
  await gpu.wait(null, place);
  const written = launch.buffers.filter((_, k) => launch.isWritten(k));
  const copies = written.map(({ label, size }) => gpu.createStorage(label, size, place));
  copies.forEach((copy, k) => gpu.copy(copy, written[k]));
  const size = (TRACE_HEADER.words + RECORD_CAPACITY * record_words) * WORD_BYTES;
  const buffer = gpu.createStorage("trace", size, place);
  launch.traceBuffer = buffer;

  for (let cutoff = Array(KEY_WORDS).fill(2 ** 31 - 1); ;) {
    gpu.write(buffer, Int32Array.of(RECORD_CAPACITY, ...cutoff, 0, 0, 0));
    await work.dispatchAll();
    const bytes = await gpu.drain({ buffer, offset: 0, size }, place);
    const sorted = sortRecords(bytes, record_words);
    if (sorted.header[TRACE_HEADER.claimed] <= RECORD_CAPACITY) {
      logLines(log, lines, bytes, sorted);
      break;
    }
    cutoff = new Int32Array(bytes, sorted.records[LINE_LIMIT - 1] * WORD_BYTES, KEY_WORDS);
    gpu.fault = null;
    copies.forEach((copy, k) => gpu.copy(written[k], copy));
  }
  [buffer, ...copies].forEach((used) => gpu.discard(used));
}
