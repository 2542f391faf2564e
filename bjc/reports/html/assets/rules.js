// The overview's bar for each rule, and the checks of the rule that is filtered on.
import { codeOf, methodTag, quoteOf } from "shared/check.js";
import { h, number, prose } from "shared/dom.js";
import { VERDICTS, verdictBar, verdictCounts } from "shared/verdict.js";
import { run } from "./data.js";
import { overviewLink } from "./route.js";

export const asksModel = (rule) => rule.asks && h("span.tag.model", "◇ model");

function countCell(rule, verdict) {
  const count = rule.totals[verdict];
  const link = { href: overviewLink({ rule: rule.name, verdict }), title: `Show these: ${VERDICTS[verdict].word}` };
  return h(`td.count.is-${verdict}`, count ? h("a", link, number(count)) : h("span.zero", "0"));
}

function ruleRow(rule, index, chosen) {
  const neverApplied = !rule.totals.true && !rule.totals.false && !rule.totals.error;
  return h(
    "tr",
    { "aria-current": chosen || null },
    h("td.ordinal", number(index + 1)),
    h(
      "th",
      { scope: "row" },
      h("a", { href: overviewLink(chosen ? {} : { rule: rule.name }) }, rule.name),
      asksModel(rule),
      (rule.skipped || neverApplied) && h("span.tag.failed", rule.skipped ? "questions skipped" : "never applied"),
    ),
    h("td.share", verdictBar(rule.totals)),
    Object.keys(VERDICTS).map((verdict) => countCell(rule, verdict)),
  );
}

export function rulesTable(route) {
  const counts = Object.entries(VERDICTS).map(([verdict, { sign, word }]) =>
    h(`th.count.is-${verdict}`, h("span", { "aria-hidden": true }, `${sign} `), word),
  );
  return h(
    "table.rules",
    h("thead", h("tr", h("th", { colspan: 2 }, h("h2", "Rules")), h("td.share"), counts)),
    h(
      "tbody",
      run.rules.map((rule, index) => ruleRow(rule, index, rule.name === route.rule)),
    ),
  );
}

export function triggersOf(rule) {
  return ["when", "unless"].map((word) => rule[word] && h("p.muted", h("strong", `${word} `), prose(rule[word])));
}

export function checksOf(rule) {
  const summary = (check) =>
    h(
      "div.check-summary",
      h("div.stack.tight", quoteOf(check.quote), h("p.muted", prose(check.plain)), codeOf(check.code)),
      h("div.stack.tight", methodTag(check.semantic), verdictBar(check.totals), verdictCounts(check.totals)),
    );
  return h("div.checks.stack", h("div", h("h3", rule.name), triggersOf(rule)), rule.checks.map(summary));
}
