import { render } from "preact";

import { signIn, storedKey } from "./data/api";
import { App } from "./frame/app";
import { keepFocus } from "./frame/focus";
import { offerShortcuts } from "./frame/keyboard";
import { followAddress, takeKeyFromLink } from "./frame/place";
import { SignIn } from "./frame/sign-in";

function open(key: string): void {
  signIn(key);
  followAddress();
  offerShortcuts();
  keepFocus();
  render(<App />, document.body);
}

// A link that differs only after the `#` does not load the page by itself.
addEventListener("hashchange", () => location.hash.includes("key=") && location.reload());

const [linked, stored] = [takeKeyFromLink(), storedKey()];
if (linked === null && stored !== null) open(stored);
else render(<SignIn linked={linked} onAccepted={open} />, document.body);
