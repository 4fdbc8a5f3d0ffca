// Why a run ends early, in the words and with the codes of `gpuc run`.

// The exit statuses of `gpuc run`.
export const PROGRAM_FAULT = 1;
export const BAD_REQUEST = 2;
export const MACHINE_FAILURE = 3;

export class GpucError extends Error {
  // `place` is "file:line:column". It and `code` are null where there is none.
  constructor(status, code, message, place = null) {
    super(message);
    this.name = "GpucError";
    this.status = status;
    this.code = code;
    this.place = place;
  }

  toString() {
    return `${this.place ?? "gpuc"}: error${this.code ? `[${this.code}]` : ""}: ${this.message}`;
  }
}

export function fault(code, message, place) {
  return new GpucError(PROGRAM_FAULT, code, message, place);
}

export function badRequest(message) {
  return new GpucError(BAD_REQUEST, null, message);
}

export function machineFailure(message, place) {
  return new GpucError(MACHINE_FAILURE, "GPUC_016", message, place);
}

function describeBadIndex({ text, axis }, index, length) {
  const array = text === null ? "an array" : `\`${text}\``;
  const whole = axis === null ? `${array} of length` : `axis ${axis} of ${array} of size`;
  return `index ${index} is out of range for ${whole} ${length}`;
}

const OVERFLOW = "integer overflow: the value does not fit its type on the device, where `int` has 32 bits";
const OVERFLOW_FIX = "compute in i64 to keep the value, or in i32 or u32 to let it wrap";

// `site` is as in the manifest. `where` follows the cause, and names a kernel's iteration.
export function failedCheck(site, place, index, length, where = "") {
  const failure = (code, cause) => fault(code, cause + where, place);
  if (site.kind === "index") return failure("MER_RT_011", describeBadIndex(site, index, length));
  if (site.kind === "division") return failure("MER_RT_001", "division by zero");
  if (site.kind === "remainder") return failure("MER_RT_002", "remainder of a division by zero");
  if (site.kind === "overflow") return fault("MER_RT_003", `${OVERFLOW}${where}\n  fix: ${OVERFLOW_FIX}`, place);
  return failure("MER_RT_005", `assertion failed${site.text ? `: ${site.text}` : ""}`);
}
