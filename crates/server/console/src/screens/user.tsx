// One user: their profile, their lists, and what an operator can do about them.

import { Action, Toggle } from "../controls/buttons";
import { Pending, Rights, Rows, Tabs } from "../controls/lists";
import { Counts, FollowButton, PersonRow, useRelation, Who } from "../controls/people";
import { Note, Short } from "../controls/text";
import { toast } from "../controls/toast";
import { client } from "../data/api";
import { isAbout, names } from "../data/events";
import { useList } from "../data/load";
import { type User, useUser } from "../data/users";
import { addressOf, type Place, useScreen } from "../frame/place";
import { ReportButton } from "../posts/actions";
import { LiveTimeline } from "../posts/timeline";
import { Absent } from "./welcome";

const TIERS = {
  push: "New posts go into active followers’ inboxes.",
  pull: "Posts are merged in when followers read.",
};
const LISTS = {
  following: "listFollowing",
  followers: "listFollowers",
  requests: "listRequests",
  blocks: "listBlocks",
  mutes: "listMutes",
} as const;
type Tab = keyof typeof LISTS;

export function Profile(place: Place) {
  const { value: user, error } = useUser(place.id);
  if (user === undefined) return <Pending error={error} />;
  if (typeof user === "string") return <Absent id={place.id} why={user} />;
  const tabs = Object.keys(LISTS).filter((tab) => tab !== "requests" || user.private);
  return (
    <>
      <UserCard user={user} />
      <Tabs place={place} tabs={["posts", ...tabs]} />
      {Object.hasOwn(LISTS, place.tab) ? (
        <People user={user.id} tab={place.tab as Tab} />
      ) : (
        <>
          <Rights place={place} />
          <LiveTimeline
            read={(query) => client.authorFeed({ user: user.id, ...query })}
            brings={(event) => isAbout(event, "post", "user") && names(event, user.id)}
            empty="No posts to show."
          />
        </>
      )}
    </>
  );
}

export function UserCard({ user }: { user: User }) {
  const [{ viewer }, { id, suspended }] = [useScreen(), user];
  const name = <Short text={id} />;
  const toggleSuspended = async () => {
    await client.putUser({ user: id, body: { suspended: !suspended } });
    toast(
      <>
        {name} is {suspended ? "back" : "suspended"}.
      </>,
    );
  };
  const erase = async () => {
    await client.eraseUser({ user: id });
    toast(<>{name} is erased.</>);
  };
  const confirm = {
    title: <>Erase {name}?</>,
    text: "This deletes their profile, posts, comments, reactions and follows, and cannot be undone. A suspension can be.",
    action: "Erase user",
  };
  return (
    <section class="card profile" aria-label="Profile" data-id={id}>
      <Who id={id} name={user.name}>
        {user.private && <Note text="private" />}
        {suspended && <Note text="suspended" isAlarm />}
      </Who>
      <Counts user={user} />
      <p class="muted">
        <span class="badge" data-by={user.tier}>
          {user.tier} tier
        </span>{" "}
        {TIERS[user.tier]}
      </p>
      <div class="buttons">
        <a class="button small" href={addressOf({ user: id })}>
          View as this user
        </a>
        {viewer && viewer !== id && <ReaderButtons user={viewer} other={id} />}
        <span class="operator">
          <Action class="small" run={toggleSuspended}>
            {suspended ? "Restore" : "Suspend"}
          </Action>
          <Action class="small danger" confirm={confirm} run={erase}>
            Erase
          </Action>
        </span>
      </div>
    </section>
  );
}

function ReaderButtons(pair: { user: string; other: string }) {
  const relation = useRelation(pair.user, pair.other);
  if (!relation) return null;
  return (
    <>
      <FollowButton reader={pair.user} other={pair.other} />
      <Toggle
        class="small"
        isOn={relation.muting}
        labels={["Mute", "Muted"]}
        send={(isOn) => client[isOn ? "mute" : "unmute"](pair)}
      />
      <Toggle
        class="small"
        isOn={relation.blocking}
        labels={["Block", "Blocked"]}
        send={(isOn) => client[isOn ? "block" : "unblock"](pair)}
      />
      <ReportButton reporter={pair.user} target={{ user: pair.other }} />
    </>
  );
}

/** These lists are the key's, whoever the reader is. */
function People({ user, tab }: { user: string; tab: Tab }) {
  const { viewer } = useScreen();
  const list = useList(
    (page) => client[LISTS[tab]]({ user, expand: "author", ...page }),
    (event) => isAbout(event, "follow", "block", "mute") && names(event, user),
  );
  const buttons = (other: string) =>
    tab === "requests" ? (
      <>
        <Action class="small" run={() => client.acceptRequest({ user, other })}>
          Accept
        </Action>
        <Action class="small" run={() => client.declineRequest({ user, other })}>
          Decline
        </Action>
      </>
    ) : (
      viewer && tab.startsWith("follow") && <FollowButton reader={viewer} other={other} />
    );
  return (
    <Rows
      list={list}
      empty="Nobody."
      row={(person) => (
        <PersonRow key={person.id} person={person}>
          {buttons(person.id)}
        </PersonRow>
      )}
    />
  );
}
