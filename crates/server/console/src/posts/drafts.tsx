// What is being written belongs to its author and its place, and waits there while other screens are shown.

import { newId } from "fanline-client";
import type { Ref } from "preact";

import { attempt } from "../controls/toast";
import { Cell, useStore } from "../data/cell";

/** The ids of what this tab has written, which need not wait behind "new posts". */
export const written = new Set<string>();

export class Draft extends Cell<string> {
  /** How many texts are on their way. */
  readonly pending = new Cell(0);
  /** The last that failed. Sent again unchanged, it has the same id, so it cannot be stored twice. */
  #failed: { content: string; id: string } | undefined;
  #sending: Promise<unknown> = Promise.resolve();

  /** The field is emptied at once, for the next text. A failure puts this one back in front of that. */
  send<Rest extends object>(
    rest: Rest,
    create: (body: Rest & { id: string; text: string }) => Promise<unknown>,
  ): void {
    const text = this.value.trim();
    if (!/[^\s\p{Default_Ignorable_Code_Point}]/u.test(text)) return;
    const content = JSON.stringify([text, rest]);
    const id = this.#failed?.content === content ? this.#failed.id : newId();
    this.#failed = undefined;
    written.add(id);
    this.set("");
    this.pending.set(this.pending.value + 1);
    this.#sending = this.#sending.then(async () => {
      const isStored = await attempt(() => create({ ...rest, id, text }));
      this.pending.set(this.pending.value - 1);
      if (isStored) return;
      this.#failed = { content, id };
      this.set(`${text}\n${this.value}`.trimEnd());
    });
  }
}

const drafts = new Map<string, Draft>();

export function draftOf(author: string, ...place: string[]): Draft {
  const key = JSON.stringify([author, ...place]);
  if (!drafts.has(key)) drafts.set(key, new Draft(""));
  return drafts.get(key)!;
}

interface FieldProps {
  draft: Draft;
  label: string;
  placeholder: string;
  shortcut?: string;
  /** Otherwise it takes Ctrl or ⌘ with Enter. */
  enterSends?: boolean;
  ref?: Ref<HTMLTextAreaElement>;
}

export function DraftField({ draft, label, placeholder, shortcut, enterSends, ref }: FieldProps) {
  return (
    <textarea
      ref={ref}
      rows={1}
      aria-label={label}
      aria-keyshortcuts={shortcut}
      placeholder={useStore(draft.pending) > 0 ? "Sending…" : placeholder}
      value={useStore(draft)}
      onInput={(event) => draft.set(event.currentTarget.value)}
      onKeyDown={(event) => {
        const sends = event.ctrlKey || event.metaKey || (enterSends && !event.shiftKey);
        if (event.key !== "Enter" || event.isComposing || !sends) return;
        event.preventDefault();
        event.currentTarget.form?.requestSubmit();
      }}
    />
  );
}
