import { FanlineError, type Schemas } from "fanline-client";

import { shorten } from "../format";
import { client } from "./api";
import { isAbout, names } from "./events";
import { useLoad } from "./load";

export type User = Schemas["User"];
export type Absence = "unknown" | "erased";

export async function findUser(user: string): Promise<User | Absence> {
  try {
    return await client.getUser({ user });
  } catch (error) {
    if (!(error instanceof FanlineError && error.status === 404)) throw error;
    return error.detail.includes("erased") ? "erased" : "unknown";
  }
}

export function useUser(id: string) {
  return useLoad(
    async () => (id ? findUser(id) : "unknown"),
    (event) => isAbout(event, "user", "follow", "post") && names(event, id),
  );
}

export const absenceOf = (id: string, why: Absence): string =>
  why === "erased" ? `The user “${shorten(id)}” was erased.` : `No user has the id “${shorten(id)}”.`;

/** The key makes any user whom a write names, so an id that was typed is checked first. */
export async function requireUser(id: string): Promise<void> {
  const found = await findUser(id);
  if (typeof found === "string") throw new Error(absenceOf(id, found));
}
