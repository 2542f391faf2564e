// The map of trajectories by rules, a page at a time.
import { h, number } from "shared/dom.js";
import { VERDICTS, isFinding, verdictBadge, verdictSign } from "shared/verdict.js";
import { WHOLE, disagreementsOf, outcomeOf, reasonOf, rulesWorstFirst, run } from "./data.js";
import { filtersOf, overviewLink, trajectoryLink } from "./route.js";

// Fewer with many rules, so that a page is always quick to draw.
const ROWS_PER_PAGE = Math.max(Math.min(50, Math.floor(3000 / run.rules.length)), 10);

function findingOf(row, chosen) {
  const rule = chosen.rule === WHOLE ? rulesWorstFirst(row)[0] : chosen.rule;
  if (!isFinding(outcomeOf(row, rule, chosen.check))) return h("span.muted", row.description);
  const name = chosen.rule === WHOLE && [h("strong", run.rules[rule].name), " "];
  return [name, h("span.muted", reasonOf(row, rule, chosen.check))];
}

/** A column for each rule or, once a rule with several checks is chosen, for each of those. */
function columnsOf(chosen) {
  const checks = run.rules[chosen.rule]?.checks ?? [];
  if (checks.length < 2)
    return run.rules.map(({ name }, rule) => ({ name, rule, check: null, heading: `${rule + 1}` }));
  return checks.map(({ quote }, check) => ({
    name: quote,
    rule: chosen.rule,
    check,
    heading: `${chosen.rule + 1}.${check + 1}`,
  }));
}

const chosenClass = ({ rule, check }, chosen) => (rule === chosen.rule && check === chosen.check ? ".chosen" : "");

function mapRow(row, route, chosen, isLastSeen) {
  const disagreements = disagreementsOf(row);
  const cell = (column) => {
    const { name, rule, check } = column;
    const outcome = outcomeOf(row, rule, check);
    const disagrees = check == null && disagreements.includes(rule);
    const title = `${name}: ${VERDICTS[outcome].word}${disagrees ? ", against its label" : ""}`;
    const clause = check == null ? -1 : row.results?.[rule].clauses.findIndex((each) => each.check === check);
    const href = trajectoryLink(row, route, rule, clause >= 0 ? clause : null);
    // Out of the tab order: the row's own link leads to the same findings.
    const link = h("a", { href, title, tabindex: -1 }, verdictSign(outcome));
    return h(`td.cell${chosenClass(column, chosen)}${disagrees ? ".disagrees" : ""}`, link);
  };
  return h(
    isLastSeen ? "tr.last-seen" : "tr",
    h("th.id", { scope: "row" }, h("a", { href: trajectoryLink(row, route, chosen.rule), title: row.id }, row.id)),
    h("td", verdictBadge(outcomeOf(row))),
    columnsOf(chosen).map(cell),
    h("td.finding", h("div", findingOf(row, chosen))),
  );
}

function pager(route, page, total) {
  const pages = Math.ceil(total / ROWS_PER_PAGE);
  const turn = (label, to) =>
    h("a.button", { href: to >= 1 && to <= pages && overviewLink({ ...filtersOf(route), page: to }) }, label);
  const range = `${number((page - 1) * ROWS_PER_PAGE + 1)}–${number(Math.min(page * ROWS_PER_PAGE, total))}`;
  return h(
    "nav.pager.cluster.spread.padded",
    { "aria-label": "Pages" },
    h("span.muted", `${range} of ${number(total)}`),
    h("div.cluster", turn("← Previous", page - 1), turn("Next →", page + 1)),
  );
}

/** `route.row`, from 1, is the row that the reader has just come back from. */
export function mapOf(found, route, chosen) {
  const wanted = parseInt(route.page) || Math.ceil(route.row / ROWS_PER_PAGE) || 1;
  const page = Math.min(Math.max(wanted, 1), Math.ceil(found.length / ROWS_PER_PAGE));
  const heading = (column) =>
    h(`th.cell${chosenClass(column, chosen)}`, { title: column.name, "aria-label": column.name }, column.heading);
  const headings = [
    h("th", "Trajectory"),
    h("th", "Verdict"),
    columnsOf(chosen).map(heading),
    h("th.finding", "Finding"),
  ];
  const onPage = found.slice((page - 1) * ROWS_PER_PAGE, page * ROWS_PER_PAGE);
  const lines = onPage.map((row) => mapRow(row, route, chosen, row === found[route.row - 1]));
  const table = h("table.map", h("thead", h("tr", headings)), h("tbody", lines));
  return [h("div.scroller", table), found.length > ROWS_PER_PAGE && pager(route, page, found.length)];
}
