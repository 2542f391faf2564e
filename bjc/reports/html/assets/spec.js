// The spec, each sentence underlined by how it is covered and shaded by how often it is broken.
import { h, number } from "shared/dom.js";
import { verdictBadge } from "shared/verdict.js";
import { countsOf, decidedIn, run } from "./data.js";
import { filterOn, overviewLink } from "./route.js";
import { casesOf } from "./rules.js";

const COVERAGE = {
  deterministic: "checked deterministically",
  semantic: "judged by a model",
  uncovered: "not covered",
  aside: "set aside as facts or context",
};

const coveringChecks = (part) => part.checks.map(([rule, check]) => run.rules[rule].checks[check]);

function coverageOf(part) {
  if (!part.checks.length) return part.setAside ? "aside" : "uncovered";
  return coveringChecks(part).some((check) => check.semantic) ? "semantic" : "deterministic";
}

function outcomeLink([rule, check]) {
  const counts = countsOf(rule, check);
  const { name, checks } = run.rules[rule];
  const outcome = (verdict, text) => {
    const href = overviewLink({ ...filterOn(rule, check), verdict });
    return h("a.outcome", { href, title: `${name}: ${checks[check].plain}` }, verdictBadge(verdict, text));
  };
  const cases = counts.broken ? ` runs (${casesOf(rule, check)})` : "";
  return [
    counts.false && outcome("false", `broken in ${number(counts.false)} of ${number(decidedIn(counts))}${cases}`),
    !counts.false && counts.true && outcome("true", `held in ${number(counts.true)}`),
    counts.error && outcome("error", `${number(counts.error)} not judged`),
    counts.skipped && outcome("skipped", `skipped in ${number(counts.skipped)}`),
    !decidedIn(counts) && !counts.error && !counts.skipped && outcome("na", "never applied"),
  ];
}

const wordsOf = (part) => part.spans.map(([text, tags]) => tags.reduceRight((inner, tag) => h(tag, inner), text));

function sentenceOf(part) {
  if (!part.checks) return wordsOf(part);
  const coverage = coverageOf(part);
  const rates = part.checks.map((place) => countsOf(...place)).map((counts) => counts.false / (decidedIn(counts) || 1));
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
    if (cell)
      elements.at(-1).append(
        h(
          "tr",
          block.parts.map((part) => h(cell, sentenceOf(part))),
        ),
      );
    else elements.push(specBlock(block));
  }
  return elements;
}

export function specView() {
  const sentences = run.spec.flatMap((block) => block.parts).filter((part) => part.ends);
  const byCoverage = Object.groupBy(sentences, coverageOf);
  const countOf = (coverage) => byCoverage[coverage]?.length ?? 0;
  const key = Object.entries(COVERAGE)
    .filter(([coverage]) => coverage !== "aside" || countOf(coverage))
    .map(([coverage, text]) =>
      h("p", h("strong", number(countOf(coverage))), " ", h(`span.sentence.${coverage}`, text)),
    );
  const requirements = sentences.length - countOf("aside");
  const covered = requirements - countOf("uncovered");
  const shading = h("p.muted", "The ", h("span.sentence", { "--shade": "30%" }, "redder"), ", the more often broken.");
  return [
    h("h1", `The judge covers ${number(covered)} of the spec's ${number(requirements)} requirements`),
    h(
      "div.spec-layout",
      h("aside.card.padded.stack.tight", h("span.eyebrow", "Sentences"), key, shading),
      h("article.card.spec", specBlocks()),
    ),
  ];
}
