import { counted, fill, h, number } from "shared/dom.js";
import { VERDICTS, totalOf } from "shared/verdict.js";
import { filteredRows, rows, ruleIndex, run } from "./data.js";
import { mapOf } from "./map.js";
import { filtersOf, noteRoute, overviewLink } from "./route.js";
import { checksOf, rulesTable } from "./rules.js";

const judged = totalOf(run.totals);

const trajectories = (count) => counted(count, "trajectory", "trajectories");

function headline() {
  const { true: passed, false: failed, error: errors } = run.totals;
  if (failed) return `${number(failed)} of ${trajectories(judged)} broke a rule`;
  if (errors) return `${number(errors)} of ${trajectories(judged)} could not be judged`;
  return passed ? `No rule was broken in ${trajectories(judged)}` : "No rule applied, so nothing was judged";
}

function tile([verdict, { sign, word }]) {
  const count = run.totals[verdict] ?? 0;
  return h(
    `a.tile.card.is-${count ? verdict : "na"}`,
    { href: overviewLink({ verdict }) },
    h("strong", number(count)),
    h("span", `${sign} ${word}`),
  );
}

function leftOut() {
  const cited = rows.filter((row) => row.results && !row.timeline).length;
  const bare = rows.filter((row) => !row.results).length;
  const omissions = [
    cited && `${trajectories(cited)} with the deciding events only`,
    bare && `${trajectories(bare)} with verdicts only`,
    judged > rows.length && `${trajectories(judged - rows.length)} counted but not listed`,
  ].filter(Boolean);
  const reasons = [
    run.evidenceOnly && "This report is from a saved result, which holds only the cited events.",
    omissions.length && `To stay small, this file has ${omissions.join(", ")}.`,
  ].filter(Boolean);
  const advice = "Search covers what is here. To see a run in full, judge its log alone.";
  return reasons.length && h("p.notice.is-na.left-out", [...reasons, advice].join(" "));
}

function filterBar(route, apply) {
  const select = (name, label, options) =>
    h(
      "select",
      { id: `filter-${name}`, "aria-label": label, onchange: (event) => apply({ [name]: event.target.value }) },
      options.map(([value, text]) => h("option", { value, selected: value === route[name] }, text)),
    );
  const verdicts = Object.entries(VERDICTS).map(([verdict, { word }]) => [verdict, word]);
  if (rows.some((row) => row.labels)) verdicts.push(["disagrees", "disagrees with its label"]);
  const search = { id: "filter-search", type: "search", placeholder: "Search ids and events", "aria-label": "Search" };
  return h(
    "div.cluster.filters",
    { role: "search" },
    h("input", { ...search, value: route.search, oninput: (event) => apply({ search: event.target.value }) }),
    select("rule", "Rule", [["", "All rules"], ...run.rules.map(({ name }, index) => [name, `${index + 1}. ${name}`])]),
    select("verdict", "Verdict", [["", "All verdicts"], ...verdicts]),
  );
}

export function overviewView(route) {
  const [rules, count, results] = [h("section.card.scroller"), h("span.muted", { role: "status" }), h("div")];

  function draw() {
    const found = filteredRows(route);
    const rule = run.rules[ruleIndex(route.rule)];
    fill(rules, rulesTable(route));
    fill(count, found.length < rows.length && `${number(found.length)} of `, number(rows.length));
    fill(results, rule && checksOf(rule), mapOf(found, route));
  }

  function apply(change) {
    route = { ...filtersOf(route), ...change };
    noteRoute(overviewLink(route));
    draw();
  }

  draw();
  const checks = run.rules.flatMap((rule) => rule.checks);
  const asking = checks.filter((check) => check.semantic).length;
  const method = asking ? `${number(asking)} asking a model` : "all deterministic";
  return [
    h(
      "div.cluster.spread",
      h(
        "div",
        h("h1", headline()),
        h("p.muted", `${counted(run.rules.length, "rule")} with ${counted(checks.length, "check")}, ${method}`),
      ),
      h("div.tiles", Object.entries(VERDICTS).map(tile)),
    ),
    rules,
    h(
      "section.card",
      { id: "trajectories" },
      h("div.cluster.spread.padded", h("div.cluster", h("h2", "Trajectories"), count), filterBar(route, apply)),
      leftOut(),
      results,
    ),
  ];
}
