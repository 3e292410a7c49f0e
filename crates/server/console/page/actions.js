// Runs what the user asks for, once at a time, and says how it went.

import { byId, html } from "./dom.js";

/** @import { Attributes, Child } from "./dom.js" */

/** @type {ReturnType<typeof setTimeout> | undefined} */
let toastTimer;

/** @param {string} message */
export function toast(message, isProblem = false) {
  const element = byId("toast", HTMLElement);
  element.textContent = message;
  element.classList.toggle("problem", isProblem);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), isProblem ? 10_000 : 6000);
}

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * The control is marked busy and not disabled, since a disabled one loses the keyboard's focus.
 * @param {HTMLElement} control
 * @param {() => unknown} action
 */
export async function attempt(control, action) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    toast(describe(error), true);
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * @param {Attributes} attributes
 * @param {() => unknown} action
 * @param {Child[]} children
 */
export function button(attributes, action, ...children) {
  const element = html("button", { type: "button", ...attributes }, ...children);
  element.onclick = () => attempt(element, action);
  return element;
}

/**
 * Replaces the form's earlier action, if it had one.
 * @param {HTMLFormElement} form
 * @param {() => unknown} action
 */
export function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    void attempt(form, action);
  };
}

/**
 * Ends early if the signal is aborted.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", end);
  });
}

/**
 * Repeats a task while the tab is visible, never twice at once.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} task which reports its own failures
 */
export async function repeat(milliseconds, signal, task) {
  while (!signal.aborted) {
    if (!document.hidden) await task();
    await pause(milliseconds, signal);
  }
}
