// What a `gpu` region keeps of the arrays that lose digits on the device. `marks` is a DeviceArray
// in which kernels set a bit for each field that they store to. Its contents also hold the
// originals, by the contents of the array that each was uploaded to, which `swap` hands on.

const WORD_BITS = 32;
const REMEMBERED_LAUNCHES = 16;

function originalsOf(marks) {
  return (marks.contents.originals ??= new Map());
}

function roundedFields(array, onHost) {
  return [...array.types.keys()].filter((k) => array.types[k] === "f32" && onHost.types[k] === "f64");
}

function losesDigits(values, count) {
  for (let i = 0; i < count; i++) if (Math.fround(values[i]) !== values[i]) return true;
  return false;
}

// Only a region inside another finds marks that a kernel has set.
async function resizeMarks(marks, kept, count, place) {
  const originals = originalsOf(marks);
  const words = new Uint32Array(count);
  if (kept > 0 && (marks.contents.buffer || marks.contents.bytes))
    words.set(new Uint32Array(await marks.fetch(0, kept, place)));
  marks.discard();
  marks.prepare(count);
  if (words.some(Boolean)) marks.write(words.buffer);
  Object.assign(marks.contents, { originals, uncounted: true });
}

export async function track(marks, array, onHost, marksPerElement, place) {
  const { fields, count } = onHost;
  const rounded = roundedFields(array, onHost);
  if (!rounded.some((k) => losesDigits(fields[k], count))) return;
  const originals = originalsOf(marks);
  const firstWord = Math.max(0, ...[...originals.values()].map((kept) => kept.endWord));
  const bits = Number(marksPerElement);
  const endWord = firstWord + Math.ceil((count * bits) / WORD_BITS);
  await resizeMarks(marks, firstWord, endWord, place);
  // Reading back gives the host array new fields, so these need no copy.
  originals.set(array.contents, { fields, firstWord, endWord, bits, keys: [] });
}

export function untrack(marks, array) {
  originalsOf(marks).delete(array.contents);
}

// Before a launch that stores to `array`: the word where its bits begin, or -1 if the launch need
// set none. Launches with one key store to the same fields, unless the key is empty.
export function firstMark(marks, array, ...numbers) {
  const original = originalsOf(marks).get(array.contents);
  const key = numbers.join();
  if (!original || original.keys.includes(key)) return -1;
  if (key) original.keys = [key, ...original.keys].slice(0, REMEMBERED_LAUNCHES);
  return original.firstWord;
}

export async function restore(marks, array, onHost, place) {
  const original = originalsOf(marks).get(array.contents);
  if (!original) return;
  const { fields, firstWord, endWord, bits } = original;
  const words = new Uint32Array(await marks.fetch(firstWord, endWord - firstWord, place));
  for (const k of roundedFields(array, onHost)) {
    for (let i = 0, bit = k; i < onHost.count; i++, bit += bits) {
      const isWritten = (words[Math.floor(bit / WORD_BITS)] >>> bit % WORD_BITS) & 1;
      if (!isWritten) onHost.fields[k][i] = fields[k][i];
    }
  }
}
