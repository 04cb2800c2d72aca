// postMessage carries clones, not JSON. This turns one into JSON, and says what did not fit.

const MAX_DEPTH = 100;

/**
 * @param {unknown} data
 * @returns {{data: unknown, not_json: string[]}}
 */
export function encode(data) {
  /** @type {string[]} */
  const misfits = [];
  /** @type {Set<unknown>} */
  const ancestors = new Set();
  // A clone can share one object many times over, so a small message can stand for a huge tree.
  let valuesLeft = 2_000_000;

  /** @type {(value: unknown, pointer: string) => unknown} */
  const convert = (value, pointer) => {
    /** @param {string} what */
    const misfit = (what) => {
      if (misfits.length < 8) misfits.push(`${pointer || "/"} is ${what}`.toWellFormed());
      return null;
    };
    if (--valuesLeft < 0) throw new RangeError("a message of more than 2,000,000 values");
    if (value === undefined || value === null) return null;
    if (typeof value === "string") return value.toWellFormed();
    if (typeof value === "boolean") return value;
    if (typeof value === "number") return Number.isFinite(value) ? value : misfit(String(value));
    if (typeof value !== "object") return misfit(`a ${typeof value}`);
    if (ancestors.has(value)) return misfit("a cycle");
    if (ancestors.size > MAX_DEPTH) throw new RangeError(`a message nested more than ${MAX_DEPTH} deep`);
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    // Hosts serialise what they relay, which makes a date its ISO text.
    if (kind === "Date") return /** @type {Date} */ (value).toJSON();
    if (kind !== "Object" && kind !== "Array") return misfit(`a ${kind}`);
    ancestors.add(value);
    const converted = Array.isArray(value)
      ? Array.from(value, (item, index) => convert(item, `${pointer}/${index}`))
      : Object.fromEntries(
          Object.entries(value)
            .filter(([, member]) => member !== undefined)
            .map(([key, member]) => [key.toWellFormed(), convert(member, `${pointer}/${key}`)]),
        );
    ancestors.delete(value);
    return converted;
  };
  return { data: convert(data, ""), not_json: misfits };
}
