import { button, h } from "./dom.js";
import { verdictSign } from "./verdict.js";

const FOLD_ABOVE = { message: 560, call: 320, result: 140 };

function fieldsOf(fields) {
  return h(
    "dl.fields",
    fields.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

function bodyOf(event) {
  if (!event.text && !event.fields) return null;
  const body = h("div.body", event.text && h("div.text", event.text), event.fields && fieldsOf(event.fields));
  const whole = [event.text ?? "", ...(event.fields ?? []).flat()].join("  ");
  const size = whole.length + 50 * (whole.split("\n").length - 1);
  if (size <= FOLD_ABOVE[event.kind]) return body;
  body.classList.add("folded");
  const toggle = ({ target }) => {
    const folded = body.classList.toggle("folded");
    target.textContent = folded ? "Show more" : "Show less";
    target.ariaExpanded = !folded;
  };
  return [body, button(".link.unfold", "Show more", toggle, { "aria-expanded": false })];
}

/** One event. Each mark, `{verdict, text}`, says how it decided a check; the worst comes first. */
export function eventCard(event, marks = []) {
  return h(
    `article.event.${event.kind}.by-${event.actor}${marks.length ? `.marked.is-${marks[0].verdict}` : ""}`,
    { "data-at": event.at, tabindex: -1 },
    h("span.speaker", event.actor),
    h(
      "div.said",
      h("span.event-id", { title: event.origin ?? event.id }, event.id),
      event.action !== "message" && h("div.action", event.action, event.error && h("span.tag.failed", "failed")),
      bodyOf(event),
      marks.map((mark) => h(`p.mark.is-${mark.verdict}`, verdictSign(mark.verdict), h("span", mark.text))),
    ),
  );
}
