import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useState } from "preact/hooks";

import { attempt } from "./toast";

export function Form({
  onSubmit,
  ...rest
}: {
  class: string;
  onSubmit(): unknown;
  children: ComponentChildren;
}) {
  const submit = (event: Event) => {
    event.preventDefault();
    void attempt(onSubmit);
  };
  return <form onSubmit={submit} {...rest} />;
}

interface IdFormProps {
  label: string;
  placeholder: string;
  button?: string;
  shortcut?: string;
  /** Without one, the field is emptied once it has been used. */
  value?: string;
  onSubmit(id: string): unknown;
}

/** Asks for one id. Spaces around it come from pasting, and are dropped. */
export function IdForm({ label, placeholder, button, shortcut, value, onSubmit }: IdFormProps) {
  const [field, [text, setText]] = [useId(), useState(value ?? "")];
  useLayoutEffect(() => setText(value ?? ""), [value]);
  const submit = async () => {
    if (!text.trim()) return;
    await onSubmit(text.trim());
    setText((latest) => (latest !== text ? latest : value === undefined ? "" : text.trim()));
  };
  return (
    <Form class={button ? "id-form stacked" : "id-form"} onSubmit={submit}>
      <label for={field}>{label}</label>
      <input
        id={field}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        placeholder={placeholder}
        aria-keyshortcuts={shortcut}
        autocomplete="off"
        autocapitalize="off"
        enterkeyhint="go"
        spellcheck={false}
      />
      {button && <button>{button}</button>}
    </Form>
  );
}
