// One rule's verdict on one trajectory, with its clauses.
import { clauseTags, codeOf, explanationOf, naExplanation, quoteOf } from "shared/check.js";
import { button, h, number, prose } from "shared/dom.js";
import { VERDICTS, verdictBadge, verdictSign } from "shared/verdict.js";
import { labelOf, run, verdictOf } from "./data.js";
import { labelControls } from "./labels.js";
import { triggersOf } from "./rules.js";

export function labelTag(row, rule) {
  const label = labelOf(row, rule);
  if (!label) return null;
  const agrees = label === verdictOf(row, rule);
  return h(`span.tag${agrees ? "" : ".failed"}`, `${agrees ? "=" : "≠"} labelled ${VERDICTS[label].word}`);
}

function clauseCard(row, rule, clause, index, { link, select }) {
  const check = run.rules[rule].checks[clause.check];
  const citation = ({ at, role }) =>
    button(".small.citation", row.events.find((event) => event.at === at).id, () => select(rule, index, at), {
      title: role,
    });
  const follow = (event) => {
    event.preventDefault();
    select(rule, index);
  };
  return h(
    "div.clause.stack.tight",
    { "data-clause": `${rule} ${index}` },
    h(
      "div.cluster",
      check ? verdictBadge(clause.verdict) : h("span.badge.is-na", "trigger"),
      clauseTags(clause),
      h("a.permalink", { href: link(rule, index), onclick: follow, title: "Link to this finding" }, "# link"),
    ),
    quoteOf(check?.quote ?? clause.quote ?? ""),
    explanationOf(clause),
    check && h("details.meaning", h("summary", prose(check.plain)), codeOf(check.code)),
    clause.citations.length &&
      h(
        "div.cluster",
        h("span.eyebrow", "Evidence"),
        clause.citations.map(citation),
        clause.uncited && h("span.muted", `and ${number(clause.uncited)} more`),
      ),
  );
}

/** `actions` has `link(rule, clause)`, and `select(rule, clause, at)` to mark a clause's events. */
export function ruleCard(row, rule, open, actions) {
  const verdict = verdictOf(row, rule);
  const result = row.results?.[rule];
  const clauses = result?.clauses.map((clause, index) => clauseCard(row, rule, clause, index, actions));
  const idle = result && !clauses.length && verdict === "na";
  return h(
    "details.rule.card",
    { open, "data-rule": rule },
    h("summary", verdictSign(verdict), h("h3", run.rules[rule].name), labelTag(row, rule)),
    idle && h("div.clause.stack.tight", h("p", naExplanation(result.naReason)), triggersOf(run.rules[rule])),
    clauses,
    labelControls(row, rule),
  );
}
