// A verdict always has a sign and a word as well as a colour.
import { h, number } from "./dom.js";

/** With two that only the pages tell apart: a pass that left out a skipped check, and a skipped check itself. */
export const VERDICTS = {
  true: { word: "pass", sign: "✓" },
  partly: { word: "partly judged pass", sign: "◐" },
  false: { word: "fail", sign: "✕" },
  na: { word: "n/a", sign: "–" },
  skipped: { word: "skipped", sign: "◇" },
  error: { word: "error", sign: "!" },
};

export const PLAIN_VERDICTS = ["true", "false", "na", "error"];

export const WORST_FIRST = ["false", "error", "partly", "true", "skipped", "na"];

export const isFinding = (verdict) => verdict === "false" || verdict === "error";

export const totalOf = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

export function verdictSign(verdict) {
  return h(`span.sign.is-${verdict}`, { role: "img", "aria-label": VERDICTS[verdict].word }, VERDICTS[verdict].sign);
}

export function verdictBadge(verdict, label = VERDICTS[verdict].word) {
  return h(`span.badge.is-${verdict}`, h("span", { "aria-hidden": true }, VERDICTS[verdict].sign), label);
}

export function verdictBar(totals) {
  const present = WORST_FIRST.filter((verdict) => totals[verdict]);
  const described = (verdict) => `${number(totals[verdict])} ${VERDICTS[verdict].word}`;
  return h(
    "div.bar",
    { role: "img", "aria-label": present.map(described).join(", ") },
    present.map((verdict) => h(`span.is-${verdict}`, { "--count": totals[verdict], title: described(verdict) })),
  );
}

export function verdictCounts(totals) {
  const present = WORST_FIRST.filter((verdict) => totals[verdict]);
  return h(
    "div.cluster",
    present.map((verdict) => verdictBadge(verdict, `${number(totals[verdict])} ${VERDICTS[verdict].word}`)),
  );
}
