// Small parts that every kind of card has.
import { codeOf } from "shared/check.js";
import { button, h, prose } from "shared/dom.js";
import { move } from "./session.js";

/** `key` is the key that presses it. The second half of a double click does nothing: it was meant for the last card. */
export function action(selector, label, key, act) {
  const content = [label, key && [" ", h("kbd", { "aria-hidden": true }, key)]];
  return button(selector, content, (click) => click.detail > 1 || act(), { "data-key": key });
}

export const backAction = () => action(".back", "← Back", "b", () => move("back"));

export const problemBox = () => h("pre.notice.is-false.problem", { role: "alert" });

export const warningsOf = (item) =>
  item.warnings.map(([title, text]) => h("p.notice.is-error", h("strong", `${title}:`), " ", prose(text)));

/** A question reads best as it is asked, with no code around it. */
export const sourceOf = (item) => (item.asks ? h("p.question", item.asks) : codeOf(item.code));
