// Gathers what the pointer does on a canvas element between two frames.

const WHEEL_PIXELS = [1, 100 / 3, 300]; // for each of WheelEvent's units: pixels, lines and pages

// What tells of one frame, rather than staying until something changes it.
const NO_MOTION = {
  move_x: 0,
  move_y: 0,
  drag_dx: 0,
  drag_dy: 0,
  wheel: 0,
  clicked: false,
  double_clicked: false,
};
export const NO_POINTER = {
  mouse_x: 0,
  mouse_y: 0,
  mouse_down: false,
  hovering: false,
  ...NO_MOTION,
};

export class Pointer {
  constructor(element) {
    this.element = element;
    this.inputs = { ...NO_POINTER };
    this.last = null; // the position, unless the pointer has left
    this.listening = new AbortController();
    const listen = (type, act) =>
      element.addEventListener(type, act, { signal: this.listening.signal, passive: false });
    listen("pointermove", (event) => this.move(event));
    listen("pointerdown", (event) => this.press(event));
    listen("pointerup", (event) => this.release(event));
    listen("pointercancel", () => (this.inputs.mouse_down = false));
    listen("pointerleave", () => this.leave());
    listen("dblclick", () => (this.inputs.double_clicked = true));
    listen("wheel", (event) => this.turn(event));
  }

  close() {
    this.listening.abort();
  }

  take() {
    const inputs = { ...this.inputs };
    Object.assign(this.inputs, NO_MOTION);
    return inputs;
  }

  move({ clientX, clientY, isPrimary }) {
    if (!isPrimary) return;
    const { inputs } = this;
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const [lastX, lastY] = this.last ?? [clientX, clientY];
    const x = (clientX - left) / width;
    const y = (clientY - top) / height;
    this.last = [clientX, clientY];
    inputs.mouse_x = Math.min(Math.max(x, 0), 1);
    inputs.mouse_y = Math.min(Math.max(y, 0), 1);
    inputs.hovering = x >= 0 && x < 1 && y >= 0 && y < 1;
    inputs.move_x += (clientX - lastX) / width;
    inputs.move_y += (clientY - lastY) / height;
    if (!inputs.mouse_down) return;
    inputs.drag_dx += clientX - lastX;
    inputs.drag_dy -= clientY - lastY;
  }

  press(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    this.move(event);
    this.inputs.mouse_down = true;
    // A drag goes on outside the canvas.
    if (event.isTrusted) this.element.setPointerCapture(event.pointerId);
  }

  // A click is a press and a release, both on the canvas.
  release(event) {
    if (!event.isPrimary) return;
    this.move(event);
    this.inputs.clicked ||= this.inputs.mouse_down && this.inputs.hovering;
    this.inputs.mouse_down = false;
  }

  leave() {
    this.inputs.hovering = false;
    this.last = null;
  }

  turn(event) {
    event.preventDefault();
    this.inputs.wheel += event.deltaY * WHEEL_PIXELS[event.deltaMode];
  }
}
