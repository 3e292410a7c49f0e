// A like or a repost: its count, and whether the viewer has given one.

import { useToggle } from "../controls/buttons";
import { Icon } from "../controls/icon";
import { compact, plural } from "../format";

interface TallyProps {
  name: "like" | "repost";
  total: number;
  isOn: boolean;
  /** Without it, only the count is shown. */
  send?(isOn: boolean): Promise<unknown>;
}

export function Tally({ name, total, isOn, send }: TallyProps) {
  const [shown, press] = useToggle(isOn, async (isOn) => send?.(isOn));
  const number = Math.max(0, total + Number(shown) - Number(isOn));
  return (
    <button
      class={`quiet ${name}`}
      aria-label={`${name === "like" ? "Like" : "Repost"} (${plural(number, name)})`}
      aria-keyshortcuts={name[0]}
      aria-pressed={shown}
      disabled={!send}
      onClick={press}
    >
      <Icon name={name} />
      {number > 0 && compact(number)}
    </button>
  );
}
