// One rule's verdict on one trajectory, with its clauses.
import { clauseTags, codeOf, explanationOf, naExplanation, quoteOf } from "shared/check.js";
import { button, h, number, prose } from "shared/dom.js";
import { ROLE_ORDER, toneOf } from "shared/event.js";
import { VERDICTS, verdictBadge, verdictSign } from "shared/verdict.js";
import { labelOf, outcomeOf, run, verdictOf } from "./data.js";
import { labelControls } from "./labels.js";
import { filterOn, overviewLink } from "./route.js";
import { casesOf, triggersOf } from "./rules.js";

const ROLE_TITLES = { violation: "Violations", undecided: "Undecided", memory: "Remembered from", context: "Context" };
const FIRST_CITATIONS = 24;

export function labelTag(row, rule) {
  const label = labelOf(row, rule);
  if (!label) return null;
  const agrees = label === verdictOf(row, rule);
  return h(`span.tag${agrees ? "" : ".failed"}`, `${agrees ? "=" : "≠"} labelled ${VERDICTS[label].word}`);
}

/** A line of buttons for each role. An event that the file lacks has none. */
function citationsOf(row, clause, show) {
  const ids = new Map(row.events.map((event) => [event.at, event.id]));
  const held = clause.citations.filter(({ at }) => ids.has(at)).sort((one, other) => one.at - other.at);
  const lacking = clause.citations.length - held.length + (clause.uncited ?? 0);
  const chip = ({ at, role, why }) =>
    button(`.small.citation.is-${toneOf(role)}`, ids.get(at), ({ target }) => show(at, target), { title: why });
  const line = (role) => {
    const cited = held.filter((citation) => citation.role === role);
    const rest = cited.slice(FIRST_CITATIONS);
    const title = role === "context" && clause.verdict !== "false" ? "Evidence" : ROLE_TITLES[role];
    const more =
      rest.length &&
      button(".link", `and ${number(rest.length)} more`, ({ target }) => target.replaceWith(...rest.map(chip)));
    return cited.length && h("div.cluster", h("span.eyebrow", title), cited.slice(0, FIRST_CITATIONS).map(chip), more);
  };
  return [ROLE_ORDER.map(line), lacking && h("p.muted", `${number(lacking)} more cited events are not in this file.`)];
}

function permalink(href, select) {
  async function onclick(event) {
    event.preventDefault();
    select();
    const copied = await navigator.clipboard?.writeText(location.href).then(
      () => true,
      () => false,
    );
    link.textContent = copied ? "Copied" : "Copy it from the address bar";
    setTimeout(() => (link.textContent = "# link"), 2500);
  }
  const link = h("a", { href, onclick, title: "Copy a link to this finding", "aria-live": "polite" }, "# link");
  return link;
}

function clauseCard(row, rule, clause, index, { link, select }) {
  const check = run.rules[rule].checks[clause.check];
  const alike = overviewLink({ ...filterOn(rule, clause.check), verdict: "false" });
  const isBroken = check && clause.verdict === "false";
  return h(
    "div.clause.stack.tight",
    { "data-clause": `${rule} ${index}` },
    h(
      "div.cluster",
      check ? verdictBadge(clause.skipped ? "skipped" : clause.verdict) : h("span.badge.is-na", "trigger"),
      isBroken && clause.broken && h("strong.cases", casesOf(rule, clause.check, clause)),
      clauseTags(clause),
      h(
        "span.cluster.permalink",
        isBroken && h("a", { href: alike, title: "Show every run that broke this check" }, "all like this"),
        permalink(link(rule, index), () => select(rule, index)),
      ),
    ),
    quoteOf(check?.quote ?? clause.quote ?? ""),
    explanationOf(clause, row.events),
    check && h("details.meaning", h("summary", prose(check.plain)), codeOf(check.code)),
    citationsOf(row, clause, (at, origin) => select(rule, index, at, origin)),
  );
}

/** Without its clauses, a row still has each check's verdict. */
function bareChecks(row, rule) {
  const bare = ({ quote }, check) => h("div.clause.cluster", verdictBadge(outcomeOf(row, rule, check)), quoteOf(quote));
  return run.rules[rule].checks.map(bare);
}

/** `actions` has `link(rule, clause)`, and `select(rule, clause, at, origin)` to mark a clause's events. */
export function ruleCard(row, rule, open, actions) {
  const outcome = outcomeOf(row, rule);
  const result = row.results?.[rule];
  const clauses = result?.clauses.map((clause, index) => [clause, clauseCard(row, rule, clause, index, actions)]);
  const deciding = ([clause]) => clause.verdict === outcome;
  const ordered = clauses?.toSorted((one, other) => deciding(other) - deciding(one)).map(([, card]) => card);
  const idle = result && !clauses.length && outcome === "na";
  const caveat = outcome === "partly" && h("span.tag.failed", "partly judged");
  return h(
    "details.rule.card",
    { open, "data-rule": rule },
    h("summary", verdictSign(outcome), h("h3", run.rules[rule].name), caveat, labelTag(row, rule)),
    idle && h("div.clause.stack.tight", h("p", naExplanation(result.naReason)), triggersOf(run.rules[rule])),
    ordered ?? bareChecks(row, rule),
    labelControls(row, rule),
  );
}
