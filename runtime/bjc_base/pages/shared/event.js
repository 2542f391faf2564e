// One event. Its `parts` are [name, text, style]: its content, which has no name, and its fields.
import { button, counted, fill, h } from "./dom.js";
import { verdictSign } from "./verdict.js";

/** About how many characters of each kind of event show before "Show more". A line break counts as LINE of them. */
const PREVIEW = { message: 600, call: 500, result: 200, diff: 1400 };
const LINE = 70;

const CITED_AS = {
  violation: { tone: "false", sign: () => verdictSign("false") },
  undecided: { tone: "error", sign: () => verdictSign("error") },
  memory: { tone: "memory", sign: () => h("span.role", "remembered") },
  context: { tone: "context", sign: () => h("span.role", "context") },
};

/** Roles, from the one that matters most. */
export const ROLE_ORDER = Object.keys(CITED_AS);

export const toneOf = (role) => CITED_AS[role].tone;

function startOf(text, room) {
  let end = 0;
  for (; end < text.length && room > 0; end++) room -= text[end] === "\n" ? LINE : 1;
  return text.slice(0, end);
}

/** The start of each part. One that would lose little stays whole, so "Show more" always has something to show. */
function previewOf({ parts, kind }) {
  return parts.map(([name, text, style]) => {
    const room = PREVIEW[style || kind] / Math.min(parts.length, style ? 1 : 3);
    const fits = startOf(text, room * 1.5) === text;
    return [name, fits ? text : `${startOf(text, room).trimEnd()} …`, style];
  });
}

function diffOf(text) {
  const tone = (line) => ({ "+": ".added", "-": ".removed", "@": ".muted", "*": ".muted" })[line[0]] ?? "";
  return h(
    "div.diff",
    text.split("\n").map((line) => h(`div${tone(line)}`, line || " ")),
  );
}

function partOf([name, text, style]) {
  if (style === "diff") return diffOf(text);
  if (!name) return h("div.text", text);
  return h(`div.field${text.includes("\n") ? ".lines-of-text" : ""}`, h("span.name", `${name}: `), h("span", text));
}

function bodyOf(event, open) {
  if (!event.parts.length) return null;
  const body = h("div.body");
  const preview = previewOf(event);
  const cut = event.cut && h("p.cut", `${counted(event.cut, "more character")} left out, to keep this file small`);
  if (preview.every(([, text], index) => text === event.parts[index][1])) return fill(body, preview.map(partOf), cut);
  const toggle = button(".link.unfold", "", () => draw(!open));

  function draw(whole) {
    open = whole;
    fill(body, (open ? event.parts : preview).map(partOf), open && cut);
    toggle.textContent = open ? "Show less" : "Show more";
    toggle.ariaExpanded = open;
  }

  draw(open);
  return [body, toggle];
}

function markLine({ role, label, why }) {
  return h(`p.mark.is-${toneOf(role)}`, CITED_AS[role].sign(), h("span", label && h("strong", `${label}: `), why));
}

/** Each mark, `{role, label, why}`, says what the event has to do with a check. One with the role "found" unfolds it. */
export function eventCard(event, allMarks = []) {
  const found = allMarks.some((mark) => mark.role === "found");
  const marks = ROLE_ORDER.flatMap((role) => allMarks.filter((mark) => mark.role === role));
  const marked = marks.length ? `.marked.is-${toneOf(marks[0].role)}` : "";
  return h(
    `article.event.${event.kind}.by-${event.actor}${marked}${found ? ".found" : ""}`,
    { "data-at": event.at, tabindex: -1 },
    h("span.speaker", event.actor),
    h(
      "div.said",
      h("span.event-id", { title: event.origin ?? event.id }, event.id),
      event.action !== "message" && h("div.action", event.action, event.outcome && h("span.tag.failed", event.outcome)),
      bodyOf(event, found),
      marks.map(markLine),
    ),
  );
}
