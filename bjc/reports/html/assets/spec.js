// The spec, each sentence underlined by how it is covered and shaded by how often it is broken.
import { h, number } from "shared/dom.js";
import { verdictBadge } from "shared/verdict.js";
import { run } from "./data.js";
import { overviewLink } from "./route.js";

const COVERAGE = {
  deterministic: "checked deterministically",
  semantic: "judged by a model",
  uncovered: "not covered",
};

const coveringChecks = (part) => part.checks.map(([rule, check]) => run.rules[rule].checks[check]);

function coverageOf(part) {
  if (!part.checks.length) return "uncovered";
  return coveringChecks(part).some((check) => check.semantic) ? "semantic" : "deterministic";
}

const decidedIn = (totals) => (totals.true ?? 0) + (totals.false ?? 0);

function outcomeLink([ruleAt, checkAt]) {
  const rule = run.rules[ruleAt];
  const { totals, plain } = rule.checks[checkAt];
  const outcome = (verdict, text) =>
    h(
      "a.outcome",
      { href: overviewLink({ rule: rule.name, verdict }), title: `${rule.name}: ${plain}` },
      verdictBadge(verdict, text),
    );
  return [
    totals.false && outcome("false", `broken in ${number(totals.false)} of ${number(decidedIn(totals))}`),
    !totals.false && totals.true && outcome("true", `held in ${number(totals.true)}`),
    totals.error && outcome("error", `${number(totals.error)} not judged`),
    !decidedIn(totals) && !totals.error && outcome("na", rule.skipped ? "not judged" : "never applied"),
  ];
}

const wordsOf = (part) => part.spans.map(([text, tags]) => tags.reduceRight((inner, tag) => h(tag, inner), text));

function sentenceOf(part) {
  if (!part.checks) return wordsOf(part);
  const coverage = coverageOf(part);
  const rates = coveringChecks(part).map(({ totals }) => (totals.false ? totals.false / decidedIn(totals) : 0));
  const worst = Math.max(0, ...rates);
  const shade = worst && `${Math.round(12 + 38 * worst)}%`;
  return [
    h(`span.sentence.${coverage}`, { "--shade": shade || "0%", title: COVERAGE[coverage] }, wordsOf(part)),
    part.ends && part.checks.map(outcomeLink),
  ];
}

function specBlock({ kind, depth, parts }) {
  const selector = { heading: ["h2.spec-title", "h2"][depth - 1] ?? "h3", code: "pre.code" }[kind] ?? `p.${kind}`;
  return h(selector, { "--depth": depth }, parts.map(sentenceOf));
}

/** A header starts a table, and the rows after it join that table. */
function specBlocks() {
  const elements = [];
  for (const block of run.spec) {
    const cell = { header: "th", row: "td" }[block.kind];
    if (cell === "th") elements.push(h("table"));
    if (cell) elements.at(-1).append(h("tr", block.parts.map((part) => h(cell, sentenceOf(part)))));
    else elements.push(specBlock(block));
  }
  return elements;
}

export function specView() {
  const sentences = run.spec.flatMap((block) => block.parts).filter((part) => part.ends);
  const byCoverage = Object.groupBy(sentences, coverageOf);
  const key = Object.entries(COVERAGE).map(([coverage, text]) =>
    h("p", h("strong", number(byCoverage[coverage]?.length ?? 0)), " ", h(`span.sentence.${coverage}`, text)),
  );
  const covered = sentences.length - (byCoverage.uncovered?.length ?? 0);
  const shading = h("p.muted", "The ", h("span.sentence", { "--shade": "30%" }, "redder"), ", the more often broken.");
  return [
    h("h1", `The judge covers ${number(covered)} of the spec's ${number(sentences.length)} requirements`),
    h(
      "div.spec-layout",
      h("aside.card.padded.stack.tight", h("span.eyebrow", "Sentences"), key, shading),
      h("article.card.spec", specBlocks()),
    ),
  ];
}
