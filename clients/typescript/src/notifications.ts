// Notifications have no list of changes, since one act can change the order, the actors and the marks at once.
// Each sync reads what is held again, which is one request at the default size.

import type { Fanline } from "./client.js";
import { readFirst } from "./pages.js";
import { type LiveEvent, readStream } from "./stream.js";
import { type ListOptions, type State, SyncedList } from "./synced-list.js";
import type { Badge, CallOptions, Input, Notification } from "./types.js";

const HIGHEST_COUNT = 100;
const MOST_IDS = 200;

type Filters = Pick<Input<"list_notifications">, "user" | "kinds" | "expand">;

export interface NotificationsOptions extends ListOptions, Filters {}

/** A user's latest notifications and their badge. It holds 200 by default. */
export class Notifications extends SyncedList<Notification> {
  readonly #filters: Filters;

  constructor(client: Fanline, options: NotificationsOptions) {
    const { user, kinds, expand, max = 200 } = options;
    const filters = { user, kinds, expand };
    super(client, { ...options, max }, { notifications: filters });
    this.#filters = filters;
  }

  /** Marks as seen all that had happened when the list was last read, of any kind. What came later stays unseen. */
  readonly markSeen = (): Promise<void> =>
    this.#mark((user, head) => this.client.markNotificationsSeen({ user, body: { head } }));

  /** Marks these as read, as far as the list shows them. A later actor leaves one unread. */
  readonly markRead = (ids: readonly string[]): Promise<void> =>
    this.#mark(async (user, head) => {
      for (let first = 0; first < ids.length; first += MOST_IDS) {
        await this.client.markNotificationsRead({
          user,
          body: { head, ids: ids.slice(first, first + MOST_IDS) },
        });
      }
    });

  /** Marks as read all that had happened when the list was last read, of any kind. */
  readonly markAllRead = (): Promise<void> =>
    this.#mark((user, head) => this.client.markNotificationsRead({ user, body: { head } }));

  async #mark(send: (user: string, head: string) => Promise<unknown>): Promise<void> {
    // The user has been shown nothing yet.
    if (!this.state) return;
    await send(this.#filters.user, this.state.head);
    await this.sync();
  }

  protected async catchUp(wanted: number, call: CallOptions): Promise<State<Notification>> {
    const { user, kinds } = this.#filters;
    const before = this.state?.items ?? [];
    const length = Math.max(wanted, this.pageSize, before.length);
    // A page more than is held, so that new ones do not push off the end what the user is reading.
    const spare = before.length > 0 ? this.pageSize : 0;
    const { items, hasOlder, head } = await readFirst(Math.min(this.max, length + spare), (page) =>
      this.client.listNotifications({ ...this.#filters, ...page }, call),
    );
    const badge = hasOlder ? await this.client.countNotifications({ user, kinds }, call) : badgeOf(items);
    const oldest = before.at(-1)?.at ?? "";
    const kept = items.filter((item, place) => place < length || item.at >= oldest);
    return { items: kept, hasOlder: hasOlder || kept.length < items.length, head, badge, streamed: [] };
  }

  protected async listen(_: State<Notification>, signal: AbortSignal): Promise<void> {
    const receive = (events: LiveEvent[]) => {
      // The loop backs off after a sync that failed.
      if (this.getSnapshot().error) return "close";
      if (events.some(({ type }) => type === "notifications")) void this.sync();
      this.publish({ status: "live" });
    };
    const input = { user: this.#filters.user, changes: true, notifications: true };
    await readStream(this.client, input, receive, { signal });
  }
}

function badgeOf(all: readonly Notification[]): Badge {
  const lacking = (mark: "seen" | "read") =>
    Math.min(HIGHEST_COUNT, all.filter((item) => !item[mark]).length);
  return { unseen: lacking("seen"), unread: lacking("read") };
}
