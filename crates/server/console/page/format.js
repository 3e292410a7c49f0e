// Numbers and times as people read them.

const whole = new Intl.NumberFormat("en");
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const rough = new Intl.NumberFormat("en", { notation: "compact" });

/** @param {number} number */
export const count = (number) => whole.format(number);

/** @param {number} number */
export const compact = (number) => brief.format(number);

/** @param {number} number */
export const rate = (number) => `${rough.format(number)}/s`;

/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;

/**
 * @param {number} number
 * @param {string} noun
 */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} seconds */
export function duration(seconds) {
  return seconds >= 1 ? `${rough.format(seconds)} s` : `${rough.format(seconds * 1000)} ms`;
}

/** @param {string} time */
export function age(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h`;
  if (minutes < 7 * 24 * 60) return `${Math.floor(minutes / 24 / 60)} d`;
  return new Date(time).toLocaleDateString("en", { dateStyle: "medium" });
}
