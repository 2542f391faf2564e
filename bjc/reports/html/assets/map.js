// The map of trajectories by rules, a page at a time.
import { h, number } from "shared/dom.js";
import { VERDICTS, isFinding, verdictBadge, verdictSign } from "shared/verdict.js";
import { WHOLE, disagreementsOf, reasonOf, ruleIndex, rulesWorstFirst, run, verdictOf } from "./data.js";
import { filtersOf, overviewLink, trajectoryLink } from "./route.js";

// Fewer with many rules, so that a page is always quick to draw.
const ROWS_PER_PAGE = Math.max(Math.min(50, Math.floor(3000 / run.rules.length)), 10);

function findingOf(row, chosen) {
  const found = rulesWorstFirst(row).filter((rule) => isFinding(verdictOf(row, rule)));
  const rule = chosen === WHOLE ? found[0] : chosen;
  if (!found.includes(rule)) return h("span.muted", row.description);
  return [h("strong", run.rules[rule].name), " ", h("span.muted", reasonOf(row, rule))];
}

function mapRow(row, route, chosen) {
  const disagreements = disagreementsOf(row);
  const cell = (rule, index) => {
    const verdict = verdictOf(row, index);
    const disagrees = disagreements.includes(index);
    const title = `${rule.name}: ${VERDICTS[verdict].word}${disagrees ? ", against its label" : ""}`;
    // Out of the tab order: the row's own link leads to the same findings.
    const link = h("a", { href: trajectoryLink(row, route, index), title, tabindex: -1 }, verdictSign(verdict));
    return h(`td.cell${index === chosen ? ".chosen" : ""}${disagrees ? ".disagrees" : ""}`, link);
  };
  return h(
    "tr",
    h("th.id", { scope: "row" }, h("a", { href: trajectoryLink(row, route, chosen), title: row.id }, row.id)),
    h("td", verdictBadge(verdictOf(row))),
    run.rules.map(cell),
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

export function mapOf(found, route) {
  if (!found.length) return h("p.empty", "No trajectory matches. ", h("a", { href: overviewLink({}) }, "Show all"));
  const chosen = ruleIndex(route.rule);
  const page = Math.min(Math.max(parseInt(route.page) || 1, 1), Math.ceil(found.length / ROWS_PER_PAGE));
  const heading = (rule, index) =>
    h(`th.cell${index === chosen ? ".chosen" : ""}`, { title: rule.name, "aria-label": rule.name }, number(index + 1));
  const table = h(
    "table.map",
    h("thead", h("tr", h("th", "Trajectory"), h("th", "Verdict"), run.rules.map(heading), h("th.finding", "Finding"))),
    h(
      "tbody",
      found.slice((page - 1) * ROWS_PER_PAGE, page * ROWS_PER_PAGE).map((row) => mapRow(row, route, chosen)),
    ),
  );
  return [h("div.scroller", table), found.length > ROWS_PER_PAGE && pager(route, page, found.length)];
}
