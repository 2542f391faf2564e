// A verdict always has a sign and a word as well as a colour.
import { h, number } from "./dom.js";

export const VERDICTS = {
  true: { word: "pass", sign: "✓" },
  false: { word: "fail", sign: "✕" },
  na: { word: "n/a", sign: "–" },
  error: { word: "error", sign: "!" },
};

export const WORST_FIRST = ["false", "error", "true", "na"];

export const isFinding = (verdict) => verdict === "false" || verdict === "error";

export const totalOf = (totals) => Object.values(totals).reduce((sum, count) => sum + count, 0);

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
