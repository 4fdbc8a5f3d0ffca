// Runs a program in the elements of index.html. Text reaches them only as text, never as HTML.
import { GpucError } from "./errors.js";
import { addField, createElement } from "./fields.js";
import { writeNpy } from "./files.js";
import { StoredImage, imageOfArray } from "./images.js";
import { writePng } from "./png.js";
import { execute } from "./runtime.js";

const byId = (id) => document.getElementById(id);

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

// ---- Results ----

// An image is shown as its file will be, so the browser applies the profile.
async function createFigure(name, array, inputImages) {
  const link = (blob, download) =>
    createElement("a", { href: URL.createObjectURL(blob), download }, download);
  const shape = ` ${array.shape.join(" × ")} `;
  const caption = createElement("figcaption", {}, link(writeNpy(array), `${name}.npy`), shape);
  const figure = createElement("figure", {}, caption);
  const image = !array.complex && imageOfArray(array, inputImages);
  if (!image) return figure;
  const png = await writePng(image);
  caption.append(link(png, `${name}.png`));
  const bitmap = await createImageBitmap(png).catch(() => null); // it may be too large to show
  if (!bitmap) return figure;
  const canvas = createElement("canvas", { width: image.width, height: image.height });
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  figure.prepend(canvas);
  return figure;
}

function releaseLinks(element) {
  for (const link of element.querySelectorAll("a")) URL.revokeObjectURL(link.href);
}

// Gives what takes the arrays of `save`. As with files, each replaces the last of its path. A
// download has no folder, and "runs/state.npz:u" is offered as "state-u.npy".
function offerSaved(inputImages) {
  const figures = new Map();
  return async (path, array) => {
    const name = path.replace(/.*\//, "").replace(/\.\w+(:|$)/, (_, colon) => colon && "-");
    const figure = await createFigure(name, array, inputImages);
    const old = figures.get(path);
    figures.set(path, figure);
    if (old) {
      releaseLinks(old);
      old.replaceWith(figure);
    } else {
      byId("results").append(figure);
    }
  };
}

// ---- Running ----

function clearResults() {
  releaseLinks(byId("results"));
  byId("results").replaceChildren();
  byId("error").textContent = "";
}

// The body's `data-state` is "running", then "finished" or "failed".
async function runInPage(program, fields, options) {
  const output = new Pane(byId("output"));
  const log = new Pane(byId("log"));
  const stopping = new AbortController();
  byId("stop").onclick = () => stopping.abort();
  clearResults();
  document.body.dataset.state = "running";
  try {
    const given = await Promise.all(
      fields.map(async ({ parameter, read }) => [parameter.name, await read()]),
    );
    const images = given.map(([, value]) => value).filter((value) => value instanceof StoredImage);
    const outputs = await execute(program, {
      ...options,
      arguments: Object.fromEntries(given),
      print: (line) => output.add(line),
      log: (line) => log.add(line),
      save: offerSaved(images),
      signal: stopping.signal,
    });
    for (const [name, array] of Object.entries(outputs))
      byId("results").append(await createFigure(name, array, images));
    document.body.dataset.state = "finished";
  } catch (error) {
    byId("error").textContent = String(error);
    document.body.dataset.state = "failed";
    if (!(error instanceof GpucError)) throw error;
  } finally {
    output.flush();
    log.flush();
  }
}

// As large as the window allows, in the canvas's own proportions.
function fitCanvas(canvas) {
  const fit = () => {
    canvas.style.setProperty("--aspect", canvas.width / canvas.height);
    canvas.style.setProperty("--above", `min(${canvas.offsetTop}px + 3rem, 50vh)`);
  };
  new MutationObserver(fit).observe(canvas, { attributeFilter: ["width", "height"] });
}

// The address may give values as `?name=value`, and `--frames=N` among them. The program starts at
// once unless it needs more.
export function showPage(program) {
  const query = new URLSearchParams(location.search);
  document.title = byId("name").textContent = program.name;
  byId("comment").textContent = program.comment ?? "";
  const canvas = byId("canvas");
  canvas.hidden = byId("stop").hidden = !program.hasFrames;
  fitCanvas(canvas);

  const taken = program.parameters.filter(({ kind }) => kind !== "output");
  const fields = taken.map((each) => addField(byId("fields"), each, query.get(each.name)));
  const frames = query.has("--frames") ? Number(query.get("--frames")) : undefined;
  const isRunning = () => document.body.dataset.state === "running";
  const isReady = () =>
    fields.every((field) => field.parameter.default !== null || field.isFilled());
  const takeKeys = () => canvas.focus({ preventScroll: true });
  let run;
  const start = () => isRunning() || (run = runInPage(program, fields, { canvas, frames }));
  byId("form").onsubmit = (event) => {
    event.preventDefault();
    start();
    takeKeys();
  };

  // A slider that no frame loop follows starts the program again.
  for (const { parameter, elements } of fields.filter((field) => field.parameter.range)) {
    elements[0].onpointerup = takeKeys;
    elements[0].onchange = async () => {
      if (isRunning() && parameter.range.live) return;
      byId("stop").click();
      await run;
      if (isReady()) start();
    };
  }
  takeKeys();
  if (isReady()) start();
  else document.body.dataset.state = "waiting";
}
