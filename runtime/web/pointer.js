// Gathers what the pointer does on a canvas element between two frames.

const WHEEL_PIXELS = [1, 100 / 3, 300]; // for each of WheelEvent's units: pixels, lines and pages

// By MouseEvent.button: its bit in MouseEvent.buttons, and its two fields.
const BUTTONS = [
  [1, "mouse_down", "clicked"],
  [4, "middle_down", "middle_clicked"],
  [2, "right_down", "right_clicked"],
];

// What tells of one frame, rather than staying until something changes it.
const NO_MOTION = {
  move_x: 0,
  move_y: 0,
  drag_dx: 0,
  drag_dy: 0,
  wheel: 0,
  clicked: false,
  double_clicked: false,
  right_clicked: false,
  middle_clicked: false,
};
export const NO_POINTER = {
  mouse_x: 0,
  mouse_y: 0,
  mouse_down: false,
  right_down: false,
  middle_down: false,
  hovering: false,
  ...NO_MOTION,
};

export class Pointer {
  constructor(element, signal) {
    this.element = element;
    this.inputs = { ...NO_POINTER };
    this.last = null; // the position, unless the pointer has left
    const listen = (type, act) => element.addEventListener(type, act, { signal, passive: false });
    // A second button of a mouse gives a move, and no event of its own.
    for (const type of ["pointermove", "pointerdown", "pointerup"])
      listen(type, (event) => this.follow(event));
    listen("pointercancel", () => BUTTONS.forEach(([, down]) => (this.inputs[down] = false)));
    listen("contextmenu", (event) => event.preventDefault());
    listen("mousedown", (event) => event.button === 1 && event.preventDefault()); // would scroll
    listen("pointerleave", () => this.leave());
    listen("dblclick", () => (this.inputs.double_clicked = true));
    listen("wheel", (event) => this.turn(event));
  }

  take() {
    const inputs = { ...this.inputs };
    Object.assign(this.inputs, NO_MOTION);
    return inputs;
  }

  move({ clientX, clientY }) {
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

  // A click is a press and a release, both on the canvas.
  follow(event) {
    if (!event.isPrimary) return;
    this.move(event);
    // A drag goes on outside the canvas.
    if (event.type === "pointerdown" && event.isTrusted)
      this.element.setPointerCapture(event.pointerId);
    const { inputs } = this;
    const [bit, down, clicked] = BUTTONS[event.button] ?? [];
    const isDown = event.type === "pointerdown" || (event.buttons & bit) !== 0;
    if (!bit || isDown === inputs[down]) return;
    inputs[clicked] ||= !isDown && inputs[down] && inputs.hovering;
    inputs[down] = isDown && inputs.hovering;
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
