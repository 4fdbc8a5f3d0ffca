// The frame driver. With a canvas it is the window of `gpuc run`: a frame for each of the
// display's, with the clock, the pointer and the keys as inputs. Without one, frames are 1/60 s
// apart and nothing waits.
import { Screen } from "./canvas.js";
import { badRequest, fault } from "./errors.js";
import { Keyboard, noKeys } from "./keyboard.js";
import { f32 } from "./numbers.js";
import { NO_POINTER, Pointer } from "./pointer.js";

const HEADLESS_RATE = 60;
const LONGEST_BUSY_MS = 50;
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

function replaceInputs(inputs, given, prefix) {
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(inputs, name))
      throw badRequest(`\`${prefix}${name}\` is not an input of a frame`);
    if (typeof inputs[name] === "object") replaceInputs(inputs[name], value, `${name}.`);
    else inputs[name] = typeof inputs[name] === "boolean" ? Boolean(value) : Number(value);
  }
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
    this.listening = new AbortController();
    const isElement = Boolean(canvas?.getBoundingClientRect);
    this.pointer = isElement ? new Pointer(canvas, this.listening.signal) : null;
    this.keyboard = isElement ? new Keyboard(canvas, this.listening.signal) : null;
    this.begun = 0; // frames of the current loop
    this.hasPicture = false; // that the display has yet to show
    this.lastPause = 0;
    this.start = 0;
    this.time = 0;
    this.inputs = null;
  }

  close() {
    this.listening.abort();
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
      ...(index > 0 && this.pointer
        ? { ...this.pointer.take(), ...this.keyboard.take() }
        : { ...NO_POINTER, keys: noKeys(), pressed: noKeys() }),
    };
    replaceInputs(inputs, this.input?.(index) ?? {}, "");
    for (const [name, value] of Object.entries(inputs))
      inputs[name] = typeof value === "number" ? f32(value) : value;
    return { ...inputs, index: BigInt(index) };
  }

  begin(place) {
    if (this.begun > 0) {
      const problem = "this frame loop begins while another is running, and they do not nest";
      throw fault("MER_RT_013", problem, place);
    }
  }

  end() {
    this.begun = 0;
  }

  // Frames that show nothing do not wait for the display, but must not freeze the page either.
  async pause() {
    if (!this.screen || (!this.hasPicture && performance.now() - this.lastPause < LONGEST_BUSY_MS))
      return;
    await nextDisplayFrame(this.signal);
    [this.hasPicture, this.lastPause] = [false, performance.now()];
  }

  // Begins a frame, or gives false if the loop is over. A loop runs at least once.
  async next() {
    const goesOn = () => this.begun === 0 || (this.begun < this.limit && !this.signal?.aborted);
    if (this.begun > 0 && goesOn()) await this.pause();
    if (!goesOn()) return false;
    this.inputs = this.gatherInputs(this.begun++);
    return true;
  }

  async show(array, width, height, channels, isMapped, place) {
    if (this.begun === 0) throw fault("MER_RT_013", "`show` is called outside a frame loop", place);
    if (this.hasPicture && !this.signal?.aborted) await this.pause();
    await this.screen?.show(array, ...[width, height, channels].map(Number), isMapped, place);
    this.hasPicture = true;
  }
}
