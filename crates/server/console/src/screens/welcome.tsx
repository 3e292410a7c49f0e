// What is shown where there is no user to show.

import { Action } from "../controls/buttons";
import { IdForm } from "../controls/forms";
import { client } from "../data/api";
import { useLoad } from "../data/load";
import { type Absence, absenceOf, findUser } from "../data/users";
import { addressOf, go } from "../frame/place";

export function Welcome() {
  const { value: stats } = useLoad(
    () => client.getStats(),
    (event, held) => event.type === "user.created" && held?.users === 0,
  );
  const create = async (user: string) => {
    if ((await findUser(user)) === "unknown") await client.putUser({ user, body: {} });
    go(addressOf({ user }));
  };
  if (!stats) return null;
  return stats.users === 0 ? (
    <section class="card welcome">
      <h2>This server has no users yet</h2>
      <p>Make the first one, and write a post as them.</p>
      <IdForm label="The first user" placeholder="an id, such as ada" button="Create" onSubmit={create} />
      <p class="muted">
        To bring in your own data, run <code>fanline import</code>. To look around a made-up town, run{" "}
        <code>fanline demo</code>.
      </p>
    </section>
  ) : (
    <section class="card welcome">
      <h2>Choose where to begin</h2>
      <p>
        Type a user’s id into <b>View as</b> to see their feeds and act as them.
      </p>
      <p>
        Type the id of a user, post, comment or group into <b>Find</b> to look into it or moderate it.
      </p>
    </section>
  );
}

export function Absent({ id, why }: { id: string; why: Absence }) {
  return (
    <section class="card welcome">
      <h2>{absenceOf(id, why)}</h2>
      <p class="muted">
        {why === "erased"
          ? "Their profile, posts and follows are gone for good. The id can begin again as a new user."
          : "Check the spelling and the letter case."}
      </p>
      <Action run={() => client.putUser({ user: id, body: {} })}>Create a user with this id</Action>
    </section>
  );
}
