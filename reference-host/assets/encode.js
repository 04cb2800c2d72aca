// postMessage carries clones, not JSON. This turns one into JSON, and says what did not fit.

const MAX_DEPTH = 100;
export const MAX_CHARACTERS = 16_000_000;
export const TOO_LONG = "more than 16,000,000 characters of messages";

/**
 * @param {unknown} data
 * @returns {{data: unknown, not_json: string[]}}
 */
export function encode(data) {
  /** @type {string[]} */
  const misfits = [];
  /** @type {unknown[]} */
  const ancestors = [];
  /** @type {(string | number)[]} */
  const path = [];
  // A clone can share one object or string many times over, so a small message can stand for a huge tree.
  let valuesLeft = 2_000_000;
  let charactersLeft = MAX_CHARACTERS;

  /** @param {string} what */
  const misfit = (what) => {
    if (misfits.length < 8) misfits.push(`/${path.join("/")} is ${what}`);
    return null;
  };
  /** @param {string} string */
  const text = (string) => {
    if ((charactersLeft -= string.length) < 0) throw new RangeError(TOO_LONG);
    return string.toWellFormed();
  };
  /** @type {(value: unknown, key: string | number) => unknown} */
  const member = (value, key) => {
    path.push(key);
    const converted = convert(value);
    path.pop();
    return converted;
  };
  /** @type {(value: unknown) => unknown} */
  const convert = (value) => {
    if (--valuesLeft < 0) throw new RangeError("a message of more than 2,000,000 values");
    if (value === undefined || value === null) return null;
    if (typeof value === "string") return text(value);
    if (typeof value === "boolean") return value;
    if (typeof value === "number") return Number.isFinite(value) ? value : misfit(String(value));
    if (typeof value !== "object") return misfit(`a ${typeof value}`);
    if (ancestors.includes(value)) return misfit("a cycle");
    if (ancestors.length > MAX_DEPTH) throw new RangeError(`a message nested more than ${MAX_DEPTH} deep`);
    const kind = Array.isArray(value) ? "Array" : Object.prototype.toString.call(value).slice(8, -1);
    // Hosts serialise what they relay, which makes a date its ISO text.
    if (kind === "Date") return /** @type {Date} */ (value).toJSON();
    if (kind !== "Object" && kind !== "Array") return misfit(`a ${kind}`);
    ancestors.push(value);
    /** @type {any} */
    const converted = Array.isArray(value) ? [] : Object.create(null);
    if (Array.isArray(value)) for (let index = 0; index < value.length; index++) converted.push(member(value[index], index));
    else for (const [key, own] of Object.entries(value)) if (own !== undefined) converted[text(key)] = member(own, key.toWellFormed());
    ancestors.pop();
    return converted;
  };
  return { data: convert(data), not_json: misfits };
}
