const LONGEST_ID = 255;

/**
 * An id for a post or comment. One that a token chooses must name its user. It only has to be unique, so it does
 * without `crypto`, which React Native lacks.
 */
export function newId(user?: string): string {
  const random = () => Math.random().toString(36).slice(2, 10).padEnd(8, "0");
  return `${user === undefined ? "" : `${user}:`}${Date.now().toString(36)}${random()}${random()}`;
}

/** A user's own id can be so long that it leaves no room for the rest. */
export const isShortEnough = (id: string): boolean =>
  encodeURIComponent(id).replace(/%../g, "_").length <= LONGEST_ID;
