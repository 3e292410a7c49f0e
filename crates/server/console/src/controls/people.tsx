// How a user is shown, and following them.

import type { Schemas } from "fanline-client";
import type { ComponentChildren } from "preact";

import { client } from "../data/api";
import { isAbout, names } from "../data/events";
import { useLoad } from "../data/load";
import { relationFor } from "../data/lookups";
import type { User } from "../data/users";
import { compact, count } from "../format";
import { addressOf, useScreen } from "../frame/place";
import { Toggle } from "./buttons";
import { Short } from "./text";
import { toast } from "./toast";

interface Person {
  id: string;
  name?: string | null;
}

/** For the lists whose profiles the API's types leave open. */
export const nameIn = (item: { author_profile?: unknown }): string | null | undefined =>
  (item.author_profile as Schemas["Profile"] | null | undefined)?.name;

export function Avatar({ id }: Person) {
  const hue = [...id].reduce((sum, letter) => (sum * 37 + letter.codePointAt(0)!) % 360, 0);
  return (
    <span class="avatar" aria-hidden="true" style={{ "--hue": hue }}>
      {id.match(/[\p{L}\p{N}\p{S}]/u)?.[0]}
    </span>
  );
}

/** The id always shows, since a name can be anything. */
export function UserLink({ id, name }: Person) {
  const { viewer } = useScreen();
  return (
    <a class="user" href={addressOf({ view: "user", id, as: viewer ? "" : "key" })}>
      {name && <Short text={name} />}
      {name && " "}
      <Short text={id} />
    </a>
  );
}

export function Who({ id, name, children }: Person & { children?: ComponentChildren }) {
  return (
    <div class="who">
      <Avatar id={id} />
      <UserLink id={id} name={name} />
      {children}
    </div>
  );
}

export function PersonRow({ person, children }: { person: Schemas["Listed"]; children?: ComponentChildren }) {
  return (
    <div class="item" tabindex={-1} data-id={person.id}>
      <Who id={person.id} name={nameIn(person)}>
        {children}
      </Who>
    </div>
  );
}

export function Counts({ user }: { user: User }) {
  return (
    <p class="counts">
      {(["posts", "following", "followers"] as const).map((tab) => (
        <a key={tab} href={addressOf({ view: "user", id: user.id, tab })}>
          <b title={count(user[tab] ?? 0)}>{compact(user[tab] ?? 0)}</b> {tab}
        </a>
      ))}
    </p>
  );
}

/** "A, B and 3 others". */
export function Several({ people, total }: { people: Person[]; total: number }) {
  const others = total - people.length;
  const parts = [
    ...people.map(({ id, name }) => (
      <a class="user" href={addressOf({ view: "user", id })}>
        <Short text={name || id} />
      </a>
    )),
    ...(others > 0 ? [others === 1 ? "1 other" : `${count(others)} others`] : []),
  ];
  return (
    <>{parts.map((part, place) => [place === 0 ? "" : place < parts.length - 1 ? ", " : " and ", part])}</>
  );
}

export async function setFollowing(user: string, other: string, follows: boolean): Promise<void> {
  const requested = await (follows ? client.follow({ user, other }) : client.unfollow({ user, other }));
  const outcome = requested ? "has asked to follow" : follows ? "now follows" : "no longer follows";
  toast(
    <>
      <Short text={user} /> {outcome} <Short text={other} />.
    </>,
  );
}

export function useRelation(reader: string, other: string) {
  return useLoad(
    () => relationFor(reader, other),
    (event) => isAbout(event, "follow", "block", "mute") && names(event, reader) && names(event, other),
  ).value;
}

export function FollowButton({ reader, other }: { reader: string; other: string }) {
  const relation = useRelation(reader, other);
  if (!relation || reader === other) return null;
  return (
    <Toggle
      class="small"
      isOn={relation.following || relation.requested}
      labels={["Follow", relation.requested ? "Requested" : "Following"]}
      send={(follows) => setFollowing(reader, other, follows)}
    />
  );
}
