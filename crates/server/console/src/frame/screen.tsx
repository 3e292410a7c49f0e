// Chooses what a place shows.

import type { ComponentType } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { Pending } from "../controls/lists";
import { type Absence, useUser } from "../data/users";
import { Bookmarks, Latest } from "../screens/feeds";
import { Find } from "../screens/find";
import { Group } from "../screens/group";
import { ListFeed } from "../screens/list";
import { Notifications } from "../screens/notifications";
import { OnePost } from "../screens/post";
import { Discover, ForYou, Ranked } from "../screens/ranked";
import { Reports } from "../screens/reports";
import { Topic } from "../screens/topic";
import { Profile } from "../screens/user";
import { Absent, Welcome } from "../screens/welcome";
import { type Place, ScreenContext, type Visit } from "./place";

type Views = Map<string, ComponentType<Place>>;

/** These belong to the reader. */
const OWN: Views = new Map(
  Object.entries({
    latest: Latest,
    ranked: Ranked,
    "for-you": ForYou,
    discover: Discover,
    notifications: Notifications,
    bookmarks: Bookmarks,
    list: ListFeed,
  }),
);
const SHARED: Views = new Map(
  Object.entries({ user: Profile, post: OnePost, group: Group, topic: Topic, find: Find, reports: Reports }),
);

function Content({ place, isShown }: { place: Place; isShown: boolean }) {
  const reader = useUser(place.user);
  if (reader.value === undefined) return <Pending error={reader.error} />;
  const exists = typeof reader.value === "object";
  const View = SHARED.get(place.view) ?? (exists ? (OWN.get(place.view) ?? Latest) : undefined);
  if (!View) return place.user ? <Absent id={place.user} why={reader.value as Absence} /> : <Welcome />;
  const isForKey = ["find", "reports"].includes(place.view) || (place.as === "key" && SHARED.has(place.view));
  const viewer = exists && !isForKey ? place.user : undefined;
  return (
    <ScreenContext.Provider value={{ isShown, viewer, view: place.view }}>
      <View key={viewer} {...place} />
    </ScreenContext.Provider>
  );
}

export function Screen({ visit, isShown }: { visit: Visit; isShown: boolean }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!isShown) return;
    const { scroll = 0, focus } = visit.left ?? {};
    const isInside = focus instanceof HTMLElement && element.current!.contains(focus);
    (isInside ? focus : element.current)?.focus({ preventScroll: true });
    scrollTo(0, scroll);
  }, [isShown]);
  return (
    <div ref={element} class="screen" tabindex={-1} hidden={!isShown}>
      <ScreenContext.Provider value={{ isShown }}>
        <Content place={visit.place} isShown={isShown} />
      </ScreenContext.Provider>
    </div>
  );
}
