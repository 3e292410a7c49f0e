// Numbers, times and names as people read them.

const whole = new Intl.NumberFormat("en");
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const rough = new Intl.NumberFormat("en", { notation: "compact" });

export const count = (number: number): string => whole.format(number);
export const compact = (number: number): string => brief.format(number);
export const rate = (number: number): string => `${rough.format(number)}/s`;
export const percent = (share: number): string => `${Math.round(share * 100)}%`;
export const plural = (number: number, noun: string): string =>
  `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const duration = (seconds: number): string =>
  seconds >= 1 ? `${rough.format(seconds)} s` : `${rough.format(seconds * 1000)} ms`;

export function age(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h`;
  if (minutes < 7 * 24 * 60) return `${Math.floor(minutes / 24 / 60)} d`;
  return new Date(time).toLocaleDateString("en", { dateStyle: "medium" });
}

/** Shows the characters that would turn the rest of a sentence round, and so takes their effect away. */
export const withoutOverrides = (text: string): string => text.replace(/\p{Bidi_Control}/gu, "\ufffd");

/** A name or id that is fit to stand in a sentence. */
export function shorten(text: string, most = 40): string {
  const letters = [...withoutOverrides(text)];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : letters.join("");
}
