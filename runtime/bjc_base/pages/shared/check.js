// How a check, and its verdict on one trajectory, read on both pages.
import { button, h, prose } from "./dom.js";

const NA_REASONS = {
  not_applicable: "Nothing that this is about happened in the run.",
  insufficient_evidence: "The run does not show enough to decide.",
};

const MORE = /^and [\d,]+ more$/;

const VERIFICATIONS = { confirmed: "confirmed by a model", overturned: "overturned by a model" };

export const quoteOf = (text) => h("blockquote.quote", prose(text));

export const codeOf = (text) => h("pre.code", text);

export function methodTag(semantic) {
  return semantic ? h("span.tag.model", "◇ asks a model") : h("span.tag", "◆ deterministic");
}

export function clauseTags(clause) {
  const verification = VERIFICATIONS[clause.verification];
  return [methodTag(clause.semantic), verification && h("span.tag.model", verification)];
}

export const naExplanation = (naReason) => NA_REASONS[naReason];

/** A reasoning's cases stand between semicolons. One inside brackets belongs to a case. */
function casesIn(reasoning) {
  const cases = [];
  for (const piece of reasoning.split("; ")) {
    const last = cases.at(-1) ?? "";
    const isOpen = last.split("(").length > last.split(")").length && !MORE.test(piece);
    cases.push(isOpen ? `${cases.pop()}; ${piece}` : piece);
  }
  return cases;
}

/** A reasoning tells of three broken cases, and counts the rest. Its last words open to list those. */
function moreCases(text, clause, events) {
  const ids = new Map(events.map((event) => [event.at, `${event.action} ${event.id}`]));
  const told = new Set(clause.reasoning.split(/[\s,;:()]+/));
  const isUntold = ({ at, role }) => role === "violation" && ids.has(at) && !told.has(ids.get(at).split(" ").at(-1));
  const rest = clause.citations.filter(isUntold).map(({ at, why }) => h("p", `${ids.get(at)}: ${why}`));
  return rest.length ? button(".link.more", text, ({ target }) => target.replaceWith(...rest)) : h("p", text);
}

/** `events` are those of the run that the page has. */
export function explanationOf(clause, events) {
  if (clause.skipped) return h("p.explanation.muted", "Skipped: it needs a model, and none was asked.");
  if (!clause.reasoning) {
    const held = clause.verdict === "true" && clause.check != null && "Nothing in the run breaks this.";
    return h("p.explanation.muted", held || naExplanation(clause.naReason));
  }
  const byModel = clause.semantic && clause.verdict !== "error";
  const cases = clause.semantic || clause.verdict !== "false" ? [clause.reasoning] : casesIn(clause.reasoning);
  return h(
    `div.explanation.is-${clause.verdict}`,
    byModel && h("span.eyebrow", "Reasoning"),
    cases.map((text) => (MORE.test(text) ? moreCases(text, clause, events) : h("p", text))),
  );
}
