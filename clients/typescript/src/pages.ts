/** The most items that one request can ask for. */
const LARGEST_PAGE = 200;

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

/** Every item of a list, read a page at a time: `walk((cursor) => client.listFollowers({ user, cursor }))`. */
export async function* walk<Item>(
  read: (cursor: string | undefined) => Promise<Page<Item>>,
): AsyncGenerator<Item> {
  let cursor: string | undefined;
  do {
    const page = await read(cursor);
    yield* page.items;
    cursor = page.next ?? undefined;
  } while (cursor !== undefined);
}

/** The newest part of a list, and the head from which its changes are still to be applied. */
export interface Held<Item> {
  items: readonly Item[];
  /** The list goes on below `items`. */
  hasOlder: boolean;
  head: string;
}

/** The first `count` items of a walk. Pages may be short or empty, and an item that moves may come twice. */
export async function readFirst<Item extends { id: string }>(
  count: number,
  read: (page: { limit: number; cursor: string | undefined }) => Promise<Page<Item> & { head: string }>,
): Promise<Held<Item>> {
  const items = new Map<string, Item>();
  for (let cursor: string | undefined; ;) {
    const page = await read({ limit: Math.min(count - items.size, LARGEST_PAGE), cursor });
    for (const item of page.items) {
      items.delete(item.id);
      items.set(item.id, item);
    }
    if (page.next === null || items.size >= count) {
      return { items: [...items.values()], hasOlder: page.next !== null, head: page.head };
    }
    cursor = page.next;
  }
}

export function checkCount(name: string, count: number, most: number): number {
  if (Number.isInteger(count) && count >= 1 && count <= most) return count;
  throw new RangeError(`${name}: it must be a whole number from 1 to ${most}, not ${count}`);
}
