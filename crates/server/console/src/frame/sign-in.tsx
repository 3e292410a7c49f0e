import { useEffect, useRef, useState } from "preact/hooks";

import { Form } from "../controls/forms";
import { clientWith, describe, hasStatus } from "../data/api";

function inPlainWords(error: unknown): string {
  if (hasStatus(error, 401)) return "That is not this server’s API key.";
  if (hasStatus(error, 403)) return "That is a user token. The console needs the API key.";
  return describe(error);
}

export function Brand() {
  return (
    <h1 class="brand">
      <img src="console/icon.svg" alt="" />
      <span>Fanline</span>
    </h1>
  );
}

export function SignIn({ linked, onAccepted }: { linked: string | null; onAccepted(key: string): void }) {
  const input = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState(linked ? null : "");
  const check = async (key: string) => {
    try {
      // Only the key may read these, and they do not need the database to be up.
      await (await clientWith(key).metrics()).text();
      onAccepted(key);
    } catch (error) {
      setProblem(inPlainWords(error));
      input.current?.select();
    }
  };
  useEffect(() => void (linked && check(linked)), []);
  useEffect(() => input.current?.focus(), [problem]);
  if (problem === null) return null;
  return (
    <main class="sign-in">
      <Form class="card" onSubmit={() => check(input.current!.value.trim())}>
        <Brand />
        <label for="key">API key</label>
        <input id="key" ref={input} type="password" autocomplete="off" required pattern=".*\S.*" />
        <p class="problem" role="alert">
          {problem}
        </p>
        <button class="primary">Sign in</button>
        <p class="muted">
          It is <code>FANLINE_API_KEY</code>, or the file <code>api-key</code> in the server’s data folder. It
          is kept in this tab only.
        </p>
      </Form>
    </main>
  );
}
