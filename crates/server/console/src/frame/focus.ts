/** The items of lists, and each screen. */
const STOP = '[tabindex="-1"]';

/** When what has the focus leaves the page, as a deleted post does, the nearest thing that is left takes it. */
export function keepFocus(): void {
  let focused: Element | undefined;
  let heirs: (Element | null)[] = [];
  addEventListener("focusin", ({ target }) => {
    focused = target as Element;
    heirs = [];
    for (let stop = focused.closest(STOP); stop; stop = stop.parentElement?.closest(STOP) ?? null) {
      heirs.push(stop, stop.nextElementSibling, stop.previousElementSibling);
    }
  });
  new MutationObserver(() => {
    if (focused?.isConnected !== false || document.activeElement !== document.body) return;
    const heir = heirs.find((other) => other?.matches(STOP) && other.checkVisibility());
    (heir as HTMLElement | undefined)?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
