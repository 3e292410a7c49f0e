import type { Schemas } from "fanline-client";

import { Action, Toggle } from "../controls/buttons";
import { Pending, Rights, Rows, Tabs } from "../controls/lists";
import { Avatar, PersonRow } from "../controls/people";
import { Note, Short } from "../controls/text";
import { toast } from "../controls/toast";
import { client, nullIfMissing } from "../data/api";
import { type Change, isAbout, names } from "../data/events";
import { useList, useLoad } from "../data/load";
import { plural } from "../format";
import { addressOf, type Place, useScreen } from "../frame/place";
import { Composer } from "../posts/composer";
import { LiveTimeline } from "../posts/timeline";

const JOINING = { invite: "by invitation", request: "join on request", open: "open to all" };

const about = (group: string) => (event: Change) => isAbout(event, "group", "member") && names(event, group);

export function useGroup(group: string) {
  const { viewer } = useScreen();
  return useLoad(() => client.getGroup({ group, viewer }).catch(nullIfMissing), about(group));
}

export function Group(place: Place) {
  const { viewer } = useScreen();
  const { value: group, error } = useGroup(place.id);
  if (group === undefined) return <Pending error={error} />;
  const isReadable = group && (!viewer || group.role || group.visibility === "public");
  const tab = place.tab || "posts";
  return (
    <>
      {group && <GroupCard group={group} />}
      {group && <Tabs place={place} tabs={["posts", "members", "requests"]} />}
      {(!group || tab === "posts") && <Rights place={place} />}
      {!group && <p class="end">There is no such group to show.</p>}
      {group && tab !== "posts" && <Members group={group.id} areWaiting={tab === "requests"} />}
      {group?.role && viewer && tab === "posts" && <Composer author={viewer} group={group.id} />}
      {group && tab === "posts" && !isReadable && <p class="end">Only members see this group’s posts.</p>}
      {isReadable && tab === "posts" && (
        <LiveTimeline
          read={(query) => client.groupFeed({ group: group.id, ...query })}
          brings={(event) =>
            isAbout(event, "post") && (event.type !== "post.created" || event.group === group.id)
          }
          empty="No posts yet."
        />
      )}
    </>
  );
}

export function GroupCard({
  group: { id, name, visibility, join, members, role },
}: {
  group: Schemas["Group"];
}) {
  const { viewer } = useScreen();
  const setMember = (isOn: boolean) =>
    client[isOn ? "putMember" : "removeMember"]({ group: id, user: viewer! });
  const confirm = {
    title: (
      <>
        Delete the group <Short text={id} />?
      </>
    ),
    text: "This deletes all its posts too, and cannot be undone.",
    action: "Delete group",
  };
  return (
    <section class="card profile" aria-label="Group" data-id={id}>
      <div class="who group">
        <Avatar id={id} />
        <a class="user" href={addressOf({ view: "group", id, as: viewer ? "" : "key" })}>
          {name && <Short text={name} />} <Short text={id} />
        </a>
        {role && <Note text={role} />}
      </div>
      <div class="buttons">
        <p class="muted">
          {[`A ${visibility} group`, JOINING[join], members !== undefined && plural(members, "member")]
            .filter(Boolean)
            .join(" · ")}
        </p>
        <span class="operator">
          {viewer && (
            <Toggle class="small" isOn={role !== null} labels={["Join", "Joined"]} send={setMember} />
          )}
          <Action
            class="small danger"
            confirm={confirm}
            run={() => client.deleteGroup({ group: id }).then(() => toast("The group is deleted."))}
          >
            Delete
          </Action>
        </span>
      </div>
    </section>
  );
}

/** These lists are the key's, whoever the reader is. */
function Members({ group, areWaiting }: { group: string; areWaiting: boolean }) {
  const route = areWaiting ? "listGroupRequests" : "listMembers";
  const list = useList((page) => client[route]({ group, expand: "author", ...page }), about(group));
  const row = (person: Schemas["Listed"]) => (
    <PersonRow key={person.id} person={person}>
      {person.role && person.role !== "member" && <Note text={person.role} />}
      {areWaiting && (
        <Action class="small" run={() => client.putMember({ group, user: person.id })}>
          Accept
        </Action>
      )}
      <Action class="small" run={() => client.removeMember({ group, user: person.id })}>
        {areWaiting ? "Decline" : "Remove"}
      </Action>
    </PersonRow>
  );
  return <Rows list={list} empty="Nobody." row={row} />;
}
