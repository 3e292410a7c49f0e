// The bar, the three columns, and what keeps them live.

import { useEffect, useMemo } from "preact/hooks";

import { ServerPane } from "../charts/server-pane";
import { isAnswering, readMetrics } from "../charts/history";
import { Dialog } from "../controls/dialog";
import { IdForm } from "../controls/forms";
import { Icon } from "../controls/icon";
import { Unseen } from "../controls/text";
import { Toast } from "../controls/toast";
import { signOut } from "../data/api";
import { Cell, useStore } from "../data/cell";
import { followEvents, isFollowingEvents } from "../data/events";
import { streamsOf } from "../data/streams";
import { isTabVisible } from "../data/time";
import { shorten } from "../format";
import { showShortcuts } from "./keyboard";
import { Menu } from "./menu";
import { addressOf, go, type Place, visits } from "./place";
import { Screen } from "./screen";
import { Brand } from "./sign-in";

const NO_STREAM = new Cell({ status: "live", badge: null });

/** A tab that is out of sight gives up its connections. */
function useConnections({ user, view }: Place) {
  const isVisible = useStore(isTabVisible);
  const isUp = useStore(isAnswering);
  const stream = user ? streamsOf(user)[view === "notifications" ? "notifications" : "feed"] : undefined;
  // They begin afresh after an outage, which may have left them waiting on a dead connection.
  useEffect(() => {
    if (!isVisible || !isUp) return;
    stream?.start();
    return stream?.stop;
  }, [stream, isVisible, isUp]);
  useTask(followEvents, isVisible && isUp);
  useTask(readMetrics, isVisible);

  const { status, badge } = useStore<{ status: string; badge: { unseen: number } | null }>(
    stream ?? NO_STREAM,
  );
  const isLive = useStore(isFollowingEvents) && status === "live";
  return { state: !isUp ? "Offline" : isLive ? "Live" : "Connecting", unseen: badge?.unseen ?? 0 };
}

function useTask(task: (signal: AbortSignal) => Promise<void>, isOn: boolean): void {
  useEffect(() => {
    const controller = new AbortController();
    if (isOn) void task(controller.signal);
    return () => controller.abort();
  }, [isOn]);
}

export function App() {
  const kept = useStore(visits);
  const visit = kept.at(-1)!;
  const { place } = visit;
  const { state, unseen } = useConnections(place);
  // A narrow screen has room for one pane at a time, and each visit begins with its content.
  const chosen = useMemo(() => new Cell("main"), [visit]);
  const pane = useStore(chosen);
  useEffect(() => {
    document.title = place.user ? `${shorten(place.user)} · Fanline` : "Fanline console";
  }, [visit]);
  const paneButton = (name: "menu" | "main" | "server", label: string) => (
    <button type="button" aria-pressed={pane === name} onClick={() => chosen.set(name)}>
      <Icon name={name} />
      {label}
      {name === "menu" && <Unseen count={unseen} />}
    </button>
  );

  return (
    <div class="console" data-pane={pane}>
      <button
        class="skip primary"
        onClick={() => document.querySelector<HTMLElement>(".screen:not([hidden])")?.focus()}
      >
        Skip to the content
      </button>
      <header class="bar">
        <Brand />
        <div class="lookups">
          <IdForm
            label="View as"
            placeholder="user id"
            shortcut="u"
            value={place.user}
            onSubmit={(user) => go(addressOf({ user }))}
          />
          <IdForm
            label="Find"
            placeholder="any id"
            shortcut="/"
            onSubmit={(id) => go(addressOf({ view: "find", id }))}
          />
        </div>
        <p class="connection" data-state={state} role="status">
          <span>{state}</span>
        </p>
      </header>
      <p class="outage" role="alert">
        {state === "Offline" && "The server is not answering. What you see may be out of date."}
      </p>
      <div class="columns">
        <aside class="side menu-pane" aria-label="Menu">
          <Menu key={place.user} place={place} unseen={unseen} />
          <footer class="links">
            <a href="docs">API docs</a>
            <button onClick={showShortcuts}>Shortcuts</button>
            <button onClick={signOut}>Sign out</button>
          </footer>
        </aside>
        <main>
          {kept
            .toSorted((one, other) => one.key - other.key)
            .map((each) => (
              <Screen key={each.key} visit={each} isShown={each === visit} />
            ))}
        </main>
        <aside class="side server-pane" aria-label="Server">
          <ServerPane />
        </aside>
      </div>
      <nav class="panes" aria-label="Panes">
        {paneButton("menu", "Menu")}
        {paneButton("main", "Content")}
        {paneButton("server", "Server")}
      </nav>
      <Toast />
      <Dialog />
    </div>
  );
}
