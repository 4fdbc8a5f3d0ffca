// Gathers what the keys do between two frames, while a canvas element has the focus.

const NAMED_KEYS = {
  ArrowLeft: "left",
  ArrowRight: "right",
  ArrowUp: "up",
  ArrowDown: "down",
  Space: "space",
  Enter: "enter",
  NumpadEnter: "enter",
  Backspace: "backspace",
  ShiftLeft: "shift",
  ShiftRight: "shift",
  ControlLeft: "ctrl",
  ControlRight: "ctrl",
  AltLeft: "alt",
  AltRight: "alt",
  Minus: "minus",
  Equal: "equal",
  Comma: "comma",
  Period: "period",
  PageUp: "page_up",
  PageDown: "page_down",
};

// By KeyboardEvent.code, which names a key's place whatever the layout.
const KEY_NAMES = new Map([
  ...Array.from("abcdefghijklmnopqrstuvwxyz", (letter) => [`Key${letter.toUpperCase()}`, letter]),
  ...Array.from("0123456789", (digit) => [`Digit${digit}`, `digit_${digit}`]),
  ...Object.entries(NAMED_KEYS),
]);

export const noKeys = () =>
  Object.fromEntries([...KEY_NAMES.values()].map((name) => [name, false]));

export class Keyboard {
  constructor(element, signal) {
    this.keys = noKeys();
    this.pressed = noKeys();
    if (!element.hasAttribute("tabindex")) element.tabIndex = 0;
    element.addEventListener("keydown", (event) => this.change(event, true), { signal });
    element.addEventListener("keyup", (event) => this.change(event, false), { signal });
    element.addEventListener("blur", () => (this.keys = noKeys()), { signal });
  }

  take() {
    const inputs = { keys: { ...this.keys }, pressed: this.pressed };
    this.pressed = noKeys();
    return inputs;
  }

  // The arrows must not scroll the page, but the browser keeps its shortcuts.
  change(event, isDown) {
    const name = KEY_NAMES.get(event.code);
    if (!name) return;
    if (!event.ctrlKey && !event.metaKey && !event.altKey) event.preventDefault();
    this.keys[name] = isDown;
    this.pressed[name] ||= isDown && !event.repeat;
  }
}
