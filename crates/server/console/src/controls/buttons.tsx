// No button is disabled while it works, since that would take the keyboard's focus from it.

import type { ButtonHTMLAttributes, ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { ask, type Question } from "./dialog";
import { attempt } from "./toast";

/** How long a toggle shows a state that the server has accepted but has not reported back. */
const LONGEST_ECHO = 10_000;

type Attributes = Pick<ButtonHTMLAttributes, "class" | "title" | "aria-label" | "aria-keyshortcuts">;

/** What cannot be undone has a `confirm`. */
export function Action({
  run,
  confirm,
  ...rest
}: Attributes & { run(): unknown; confirm?: Question; children: ComponentChildren }) {
  const [isBusy, setBusy] = useState(false);
  const press = async () => {
    if (isBusy || (confirm && !(await ask(confirm)))) return;
    setBusy(true);
    await attempt(run);
    setBusy(false);
  };
  return <button type="button" aria-busy={isBusy} onClick={press} {...rest} />;
}

/** Shows each press at once, and sends the presses in order. `isOn` is what the server last said. */
export function useToggle(isOn: boolean, send: (isOn: boolean) => Promise<unknown>): [boolean, () => void] {
  const [wish, setWish] = useState<{ isOn: boolean; isSent: boolean }>();
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  useEffect(() => {
    if (!wish?.isSent) return;
    const forget = () => setWish((latest) => (latest === wish ? undefined : latest));
    const timer = setTimeout(forget, wish.isOn === isOn ? 0 : LONGEST_ECHO);
    return () => clearTimeout(timer);
  }, [wish, isOn]);
  const shown = wish?.isOn ?? isOn;
  const press = () => {
    const next = { isOn: !shown, isSent: false };
    setWish(next);
    queue.current = queue.current.then(async () => {
      const outcome = (await attempt(() => send(next.isOn))) ? { ...next, isSent: true } : undefined;
      setWish((latest) => (latest === next ? outcome : latest));
    });
  };
  return [shown, press];
}

/** A button whose words say its state. */
export function Toggle({
  isOn,
  send,
  labels,
  ...rest
}: Attributes & {
  isOn: boolean;
  send(isOn: boolean): Promise<unknown>;
  labels: [off: string, on: string];
}) {
  const [shown, press] = useToggle(isOn, send);
  return (
    <button type="button" data-on={shown} onClick={press} {...rest}>
      {labels[shown ? 1 : 0]}
    </button>
  );
}
