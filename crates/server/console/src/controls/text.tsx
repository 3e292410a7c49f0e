import { useStore } from "../data/cell";
import { clock } from "../data/time";
import { age, shorten } from "../format";

/** Anyone's name or id. It cannot fill the screen, or change the direction of what is around it. */
export function Short({ text, most }: { text: string; most?: number }) {
  const shown = shorten(text, most);
  return <bdi title={shown === text ? undefined : text}>{shown}</bdi>;
}

export function Age({ of }: { of: string }) {
  useStore(clock);
  return (
    <time dateTime={of} title={of}>
      {age(of)}
    </time>
  );
}

/** The server counts up to 100. */
export function Unseen({ count }: { count: number }) {
  if (count === 0) return null;
  return (
    <span class="unseen" title="Unseen notifications">
      {count > 99 ? "99+" : count}
    </span>
  );
}

export function Note({ text, isAlarm }: { text: string; isAlarm?: boolean }) {
  return (
    <span class={isAlarm ? "note alarm" : "note"}>
      <Short text={text} />
    </span>
  );
}
