// The server holds the review. This is its latest state, and the way to ask it for anything.
import { pageData } from "shared/dom.js";

export const { state, reference } = pageData();

export const ROLES = { check: "Check", when: "Applies when", unless: "Does not apply when" };

export const OUTCOMES = { keep: "kept", edit: "edited", question: "now a question", drop: "dropped" };

export const askedItems = () => state.items.filter((item) => item.asked);

export const keptItems = () => state.items.filter((item) => !item.asked);

/** The cards in order: each asked item by its number, then those that list many things, then the whole. */
export const STEPS = [
  ...askedItems().map((item) => `${item.at}`),
  keptItems().length && "kept",
  state.sentences.length && "sentences",
  "confirm",
].filter(Boolean);

export const currentStep = () => location.hash.slice(1);

export const isOpen = (step) => !state.items[step]?.choice;

/** Back one card, or on to the next open one. From a kept item that was opened, both lead to the kept ones. */
export function move(direction) {
  const place = STEPS.indexOf(currentStep());
  if (place < 0) location.hash = "kept";
  else location.hash = direction === "back" ? STEPS[Math.max(place - 1, 0)] : STEPS.slice(place + 1).find(isOpen);
}

/** Draws the current card again, with a message on top if there is one. */
export const redraw = (message) => dispatchEvent(new CustomEvent("redraw", { detail: message }));

/** Text that was typed and not yet used, as `{choice, text, open}` by item. It outlives clicks and reloads. */
export const unfinished = {
  get: (at) => JSON.parse(sessionStorage.getItem(`${location.pathname}${at}`)),
  set: (at, typed) => sessionStorage.setItem(`${location.pathname}${at}`, JSON.stringify(typed)),
};

/** Resolves to the server's reply, or rejects with its message and `status`. */
export async function request(action, fields) {
  const options = { method: "POST", body: JSON.stringify({ action, ...fields }), referrerPolicy: "same-origin" };
  const response = await fetch(location.pathname, options).catch(() => {
    throw new Error("bjc is no longer running. Run the same command to go on from your answers.");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}

/** Whether a request failed because another tab has changed what this one shows. */
export const isStale = (error) => error.status === 409;
