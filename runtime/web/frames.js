// The frame driver. With a canvas it is the window of `gpuc run`: a frame for each of the
// display's, with the clock and the pointer as inputs. Without one, frames are 1/60 s apart and
// nothing waits.
import { Screen } from "./canvas.js";
import { badRequest } from "./errors.js";
import { f32 } from "./numbers.js";
import { NO_POINTER, Pointer } from "./pointer.js";

const HEADLESS_RATE = 60;
const MOST_FRAMES = 2 ** 31 - 1;

// A hidden page gets no animation frames, but must still be able to stop.
function nextDisplayFrame(signal) {
  return new Promise((resolve) => {
    const finish = () => {
      signal?.removeEventListener("abort", finish);
      resolve();
    };
    signal?.addEventListener("abort", finish);
    requestAnimationFrame(finish);
  });
}

export class Frames {
  constructor(gpu, { canvas, frames, input, signal }) {
    if (frames !== undefined && !(Number.isInteger(frames) && frames >= 1 && frames <= MOST_FRAMES))
      throw badRequest(
        `\`frames\` takes a whole number from 1 to ${MOST_FRAMES}, not \`${frames}\``,
      );
    this.limit = frames ?? (canvas ? MOST_FRAMES : 1);
    this.input = input;
    this.signal = signal;
    this.screen = canvas ? new Screen(gpu, canvas) : null;
    this.pointer = canvas?.getBoundingClientRect ? new Pointer(canvas) : null;
    this.begun = 0; // frames of the current block
    this.start = 0;
    this.time = 0;
    this.inputs = null;
  }

  close() {
    this.pointer?.close();
  }

  readClock(index) {
    const now = this.screen ? performance.now() / 1000 : index / HEADLESS_RATE;
    if (index === 0) [this.start, this.time] = [now, 0];
    const dt = this.screen || index === 0 ? now - this.start - this.time : 1 / HEADLESS_RATE;
    this.time = now - this.start;
    return { time: this.time, dt };
  }

  gatherInputs(index) {
    const inputs = {
      ...this.readClock(index),
      ...(index > 0 && this.pointer ? this.pointer.take() : NO_POINTER),
    };
    for (const [name, value] of Object.entries(this.input?.(index) ?? {})) {
      if (!Object.hasOwn(inputs, name)) throw badRequest(`\`${name}\` is not an input of a frame`);
      inputs[name] = typeof inputs[name] === "boolean" ? Boolean(value) : Number(value);
    }
    for (const [name, value] of Object.entries(inputs))
      inputs[name] = typeof value === "number" ? f32(value) : value;
    return { ...inputs, index: BigInt(index) };
  }

  // Begins a frame, or gives false if the block is over. A block runs at least once.
  async next() {
    const goesOn = () => this.begun === 0 || (this.begun < this.limit && !this.signal?.aborted);
    if (this.screen && this.begun > 0 && goesOn()) await nextDisplayFrame(this.signal);
    if (!goesOn()) {
      this.begun = 0;
      return false;
    }
    this.inputs = this.gatherInputs(this.begun++);
    return true;
  }

  async show(array, width, height, channels, isMapped, place) {
    await this.screen?.show(array, ...[width, height, channels].map(Number), isMapped, place);
  }
}
