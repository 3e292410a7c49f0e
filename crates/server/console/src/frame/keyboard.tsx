// A control offers a shortcut by naming it in `aria-keyshortcuts`.

import { ask } from "../controls/dialog";

const SHORTCUTS = {
  "J K": "The next and the previous item",
  "L C R": "Like, comment on or repost the post",
  E: "More actions for the post",
  N: "Write a post",
  ".": "Show the new posts",
  U: "Choose the user to view as",
  "/": "Find by id",
  M: "Go to the menu",
  Esc: "Leave a field",
  "?": "This list",
};

const visible = (within: ParentNode, selector: string) =>
  [...within.querySelectorAll<HTMLElement>(selector)].filter((element) => element.checkVisibility());

function move(step: 1 | -1): void {
  const items = visible(document, "main .rows > .item");
  const place = items.findIndex((item) => item.contains(document.activeElement));
  const firstInSight = items.find((item) => item.getBoundingClientRect().top > 0);
  (place < 0 ? firstInSight : items[place + step])?.focus();
}

function press(key: string): boolean {
  const selector = `[aria-keyshortcuts="${CSS.escape(key)}"]`;
  const item = document.activeElement?.closest(".item");
  const control =
    (item && visible(item, selector)[0]) ??
    visible(document, selector).find((other) => !other.closest(".item"));
  if (control instanceof HTMLButtonElement) control.click();
  else control?.focus();
  if (control instanceof HTMLInputElement) control.select();
  return control !== undefined;
}

export function showShortcuts(): void {
  const rows = Object.entries(SHORTCUTS).map(([keys, effect]) => (
    <tr>
      <th>
        {keys.split(" ").map((key) => (
          <kbd>{key}</kbd>
        ))}
      </th>
      <td>{effect}</td>
    </tr>
  ));
  void ask({ title: "Keyboard shortcuts", text: <table class="shortcuts">{rows}</table> });
}

export function offerShortcuts(): void {
  addEventListener("keydown", (event) => {
    const [target, key] = [event.target as HTMLElement, event.key.toLowerCase()];
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || target.closest("dialog"))
      return;
    if (target.matches("input, textarea, select")) {
      if (key !== "escape") return;
      target.blur();
      target.closest<HTMLElement>('[tabindex="-1"]')?.focus({ preventScroll: true });
    } else if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
    else if (key === "?") showShortcuts();
    else if (!event.repeat && press(key)) event.preventDefault();
  });
}
