// The page's form: a field for each parameter of `main` that takes something. A field has its
// `parameter`, its `elements`, `isFilled()`, and `read()`, which gives the argument.
import { isTableName, readFile } from "./files.js";
import { isFloatType } from "./numbers.js";

const SHOWN_DIGITS = 4;

export function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// An empty field leaves its parameter out, unless that is a text with no default.
function textField({ kind, default: usual }, given) {
  const input = createElement("input", {
    type: "text",
    placeholder: usual ?? "",
    value: given ?? "",
  });
  const read = () => input.value || (kind === "text" && usual === null ? "" : undefined);
  return { elements: [input], isFilled: () => input.value !== "", read };
}

// A second input takes what would follow a table's name on the command line.
function fileField(parameter, given) {
  const input = createElement("input", { type: "file" });
  const part = createElement("input", { type: "text", value: given ?? "", hidden: true });
  part.placeholder = ":NAME,NAME or :rows=2-";
  part.ariaLabel = `Columns and options of ${parameter.name}`;
  input.onchange = () => (part.hidden = !isTableName(input.files[0]?.name));
  const read = ([file] = input.files) =>
    file && readFile(file, isTableName(file.name) ? part.value.replace(/^:/, "") : "");
  return { elements: [input, part], isFilled: () => input.files.length > 0, read };
}

// A value from the address stays as it is until the slider moves, so one out of range is refused.
function sliderField({ range, fields }, given) {
  const step = isFloatType(fields[0]) ? "any" : "1";
  const input = createElement("input", {
    type: "range",
    min: range.lowest,
    max: range.highest,
    step,
  });
  let value = (input.value = given || range.start);
  const shown = createElement("output", {}, value);
  input.oninput = () => {
    value = input.value;
    shown.value = step === "1" ? value : Number(Number(value).toPrecision(SHOWN_DIGITS));
  };
  return {
    elements: [input, shown],
    isFilled: () => true,
    read: () => (range.live ? () => value : value),
  };
}

// `given` is the parameter's text in the page's address, or null.
export function addField(container, parameter, given) {
  const create = parameter.kind === "input" ? fileField : parameter.range ? sliderField : textField;
  const field = { parameter, ...create(parameter, given) };
  const [input, ...others] = field.elements;
  input.dataset.parameter = parameter.name;
  const remarks = createElement("span", {}, ...others, createElement("code", {}, parameter.type));
  container.append(
    createElement("label", {}, createElement("b", {}, parameter.name), input, remarks),
  );
  return field;
}
