// Runs a program in the elements of index.html. Text reaches them only as text, never as HTML.
import { GpucError } from "./errors.js";
import { execute } from "./runtime.js";

// Adding a node for each line would make a long output slow.
class Pane {
  constructor(element) {
    this.element = element;
    this.lines = [];
    element.replaceChildren();
  }

  add(line) {
    if (this.lines.push(`${line}\n`) === 1) setTimeout(() => this.flush());
  }

  flush() {
    if (this.lines.length > 0) this.element.append(this.lines.splice(0).join(""));
  }
}

// The body's `data-state` is "running", then "finished" or "failed".
async function runInPage(program, find, options) {
  const output = new Pane(find("output"));
  const log = new Pane(find("log"));
  const stopping = new AbortController();
  find("stop").onclick = () => stopping.abort();
  find("error").textContent = "";
  document.body.dataset.state = "running";
  try {
    const print = (line) => output.add(line);
    await execute(program, { ...options, print, log: (line) => log.add(line), signal: stopping.signal });
    document.body.dataset.state = "finished";
  } catch (error) {
    find("error").textContent = String(error);
    document.body.dataset.state = "failed";
    if (!(error instanceof GpucError)) throw error;
  } finally {
    output.flush();
    log.flush();
  }
}

// As large as the window allows, in the canvas's own proportions.
function fitCanvas(canvas) {
  const fit = () => canvas.style.setProperty("--aspect", canvas.width / canvas.height);
  new MutationObserver(fit).observe(canvas, { attributeFilter: ["width", "height"] });
}

// `?frames=N` in the address ends a frame block after N frames.
export function showPage(program) {
  const find = (id) => document.getElementById(id);
  const query = new URLSearchParams(location.search);
  document.title = find("name").textContent = program.name;
  const canvas = find("canvas");
  canvas.hidden = find("stop").hidden = !program.hasFrames;
  fitCanvas(canvas);
  const frames = query.has("frames") ? Number(query.get("frames")) : undefined;
  return runInPage(program, find, { canvas, frames });
}
