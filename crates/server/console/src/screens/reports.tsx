// Each report shows what it is about as it is now, with the operator's buttons.

import type { Schemas } from "fanline-client";
import { useState } from "preact/hooks";

import { Action } from "../controls/buttons";
import { Form } from "../controls/forms";
import { Heading, Pending, Rows, Tabs } from "../controls/lists";
import { UserLink } from "../controls/people";
import { Age } from "../controls/text";
import { toast } from "../controls/toast";
import { client } from "../data/api";
import { isAbout } from "../data/events";
import { useList } from "../data/load";
import { absenceOf, useUser } from "../data/users";
import type { Place } from "../frame/place";
import { Card } from "../posts/card";
import { LoneComment, useComment } from "./find";
import { usePost } from "./post";
import { UserCard } from "./user";

type Report = Schemas["Report"];

export function Reports(place: Place) {
  const state = place.tab === "closed" ? "closed" : "open";
  const list = useList(
    (page) => client.listReports({ state, ...page }),
    (event) => isAbout(event, "report"),
  );
  return (
    <>
      <Heading title="Reports">
        <Tabs place={place} tabs={["open", "closed"]} />
      </Heading>
      <Rows
        list={list}
        empty={`No ${state} reports.`}
        row={(report) => <Row key={report.id} report={report} />}
      />
    </>
  );
}

function Row({ report }: { report: Report }) {
  const { id, post, comment, user, reason, state } = report;
  const [note, setNote] = useState(report.note ?? "");
  const close = async () => {
    await client.editReport({ id, body: { state: "closed", note: note.trim() || undefined } });
    toast("The report is closed.");
  };
  return (
    <section class="item report" tabindex={-1} data-id={id} aria-label="Report">
      <p>
        <UserLink id={report.reporter} /> reported a {comment ? "comment" : post ? "post" : "user"}{" "}
        <Age of={report.created_at} />
      </p>
      {reason && (
        <q class="text" dir="auto">
          {reason}
        </q>
      )}
      <div class="subject">
        {comment ? (
          <ReportedComment id={comment} />
        ) : post ? (
          <ReportedPost id={post} />
        ) : (
          <ReportedUser id={user!} />
        )}
      </div>
      {state === "open" ? (
        <Form class="comment-form" onSubmit={close}>
          <input
            aria-label="Note"
            placeholder="A note, if you like"
            value={note}
            onInput={(event) => setNote(event.currentTarget.value)}
          />
          <button class="primary">Close report</button>
        </Form>
      ) : (
        <div class="buttons">
          <p class="text muted" dir="auto">
            {report.note ?? "Closed with no note."}
          </p>
          <Action class="small operator" run={() => client.editReport({ id, body: { state: "open" } })}>
            Reopen
          </Action>
        </div>
      )}
    </section>
  );
}

function ReportedPost({ id }: { id: string }) {
  const { value, error } = usePost(id);
  if (value === undefined) return <Pending error={error} />;
  return value ? <Card post={value} opens={["actions"]} /> : <p class="end">The post is gone.</p>;
}

function ReportedComment({ id }: { id: string }) {
  const { value, error } = useComment(id);
  if (value === undefined) return <Pending error={error} />;
  return value ? <LoneComment comment={value} /> : <p class="end">The comment is gone.</p>;
}

function ReportedUser({ id }: { id: string }) {
  const { value, error } = useUser(id);
  if (value === undefined) return <Pending error={error} />;
  return typeof value === "object" ? <UserCard user={value} /> : <p class="end">{absenceOf(id, value)}</p>;
}
