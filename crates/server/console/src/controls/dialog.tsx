import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { Cell, useStore } from "../data/cell";

export interface Question {
  title: ComponentChildren;
  text: ComponentChildren;
  /** The button that says yes. Without one, the dialog only informs. */
  action?: string;
}

const asked = new Cell<(Question & { answer(isYes: boolean): void }) | null>(null);

export const ask = (question: Question): Promise<boolean> =>
  new Promise((answer) => asked.set({ ...question, answer }));

export function Dialog() {
  const question = useStore(asked);
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => element.current?.showModal(), [question]);
  if (!question) return null;
  const close = (isYes: boolean) => {
    element.current?.close();
    asked.set(null);
    question.answer(isYes);
  };
  // The first button gets the focus, so a stray Enter cancels.
  return (
    <dialog ref={element} class="card" aria-labelledby="question" onCancel={() => close(false)}>
      <h2 id="question">{question.title}</h2>
      <div>{question.text}</div>
      <div class="buttons">
        <button onClick={() => close(false)}>{question.action ? "Cancel" : "Close"}</button>
        {question.action && (
          <button class="primary danger" onClick={() => close(true)}>
            {question.action}
          </button>
        )}
      </div>
    </dialog>
  );
}
