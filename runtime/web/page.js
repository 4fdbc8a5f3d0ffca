// Runs a program in the elements of index.html. Text reaches them only as text, never as HTML.
import { GpucError } from "./errors.js";
import { readFile, writeNpy } from "./files.js";
import { StoredImage, imageOfArray } from "./images.js";
import { writePng } from "./png.js";
import { execute } from "./runtime.js";

const byId = (id) => document.getElementById(id);

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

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

// ---- The parameters of `main` ----

// Gives the input element.
function addField({ name, kind, type, default: usual }, query) {
  const isFile = kind === "input";
  const input = createElement("input", {
    type: isFile ? "file" : "text",
    placeholder: usual ?? "",
  });
  input.dataset.parameter = name;
  if (!isFile) input.value = query.get(name) ?? "";
  const parts = [createElement("b", {}, name), input, createElement("code", {}, type)];
  byId("fields").append(createElement("label", {}, ...parts));
  return input;
}

// An empty field leaves its parameter out, unless that is a text with no default.
async function readField({ kind, default: usual }, input) {
  if (kind === "input") return input.files[0] && readFile(input.files[0]);
  return input.value || (kind === "text" && usual === null ? "" : undefined);
}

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
  options.canvas.focus({ preventScroll: true });
  try {
    const given = await Promise.all(
      fields.map(async ([parameter, input]) => [parameter.name, await readField(parameter, input)]),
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
  const fit = () => canvas.style.setProperty("--aspect", canvas.width / canvas.height);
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
  const fields = taken.map((parameter) => [parameter, addField(parameter, query)]);
  const frames = query.has("--frames") ? Number(query.get("--frames")) : undefined;
  const start = () =>
    document.body.dataset.state !== "running" && runInPage(program, fields, { canvas, frames });
  byId("form").onsubmit = (event) => {
    event.preventDefault();
    start();
  };
  if (fields.every(([parameter, input]) => parameter.default !== null || input.value)) start();
  else document.body.dataset.state = "waiting";
}
