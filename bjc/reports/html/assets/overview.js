import { counted, fill, h, number } from "shared/dom.js";
import { PLAIN_VERDICTS, VERDICTS, totalOf } from "shared/verdict.js";
import { chosenIn, countsOf, filteredRows, isAbridged, rows, run, wordsIn } from "./data.js";
import { groupsCard } from "./groups.js";
import { mapOf } from "./map.js";
import { filterOn, filtersOf, noteRoute, overviewLink } from "./route.js";
import { LINES, SHOWN_VERDICTS, lineName, meaningOf, rulesTable } from "./rules.js";

const judged = totalOf(PLAIN_VERDICTS.map((verdict) => run.totals.runs[verdict]));

const trajectories = (count) => counted(count, "trajectory", "trajectories");

function headline() {
  const { true: passed, partly, false: failed, error: errors } = run.totals.runs;
  if (failed) return `${number(failed)} of ${trajectories(judged)} broke a rule`;
  if (errors) return `${number(errors)} of ${trajectories(judged)} could not be judged`;
  if (partly) return `${number(partly)} of ${trajectories(judged)} passed, but only partly judged`;
  return passed ? `No rule was broken in ${trajectories(judged)}` : "No rule applied, so nothing was judged";
}

function subheading() {
  const checks = run.rules.flatMap((rule) => rule.checks);
  const asking = checks.filter((check) => check.semantic).length;
  const skipped = run.totals.checks.flat().filter((counts) => counts.skipped).length;
  const method = asking ? `${number(asking)} asking a model` : "all deterministic";
  const size = `${counted(run.rules.length, "rule")} with ${counted(checks.length, "check")}, ${method}`;
  return h("p.muted", size, skipped && h("span.tag.failed", `${number(skipped)} skipped`));
}

function tile(verdict) {
  const count = countsOf()[verdict];
  if (!count && !PLAIN_VERDICTS.includes(verdict)) return null;
  return h(
    `a.tile.card.is-${count ? verdict : "na"}`,
    { href: overviewLink({ verdict }) },
    h("strong", number(count)),
    h("span", `${VERDICTS[verdict].sign} ${VERDICTS[verdict].word}`),
  );
}

function leftOut() {
  const bare = rows.filter((row) => !row.results).length;
  const abridged = rows.filter(isAbridged).length - bare;
  const omissions = [
    abridged && !run.evidenceOnly && `${trajectories(abridged)} with text or events left out`,
    bare && `${trajectories(bare)} with verdicts only`,
    judged > rows.length && `${trajectories(judged - rows.length)} counted but not listed`,
  ].filter(Boolean);
  const reasons = [
    run.evidenceOnly && "This report is from a saved result, which holds only the cited events.",
    omissions.length && `To stay small, this file has ${omissions.join(", ")}.`,
  ].filter(Boolean);
  const advice = "Search covers what is here. To see more of a run, judge fewer logs at once.";
  return reasons.length && h("p.notice.is-na.left-out", [...reasons, advice].join(" "));
}

/** Links to the rules and checks that a search names, since one that nothing broke finds no trajectory. */
function namedLines({ search }) {
  const words = wordsIn(search);
  const isNamed = ({ rule, check }) => {
    const { name, checks } = run.rules[rule];
    const text = check == null ? `${name} ${checks.length === 1 ? checks[0].quote : ""}` : checks[check].quote;
    return words.every((word) => text.toLowerCase().includes(word));
  };
  const link = (line) => h("a.button", { href: overviewLink(filterOn(line.rule, line.check)) }, lineName(line));
  const links = words.length ? LINES.filter(isNamed).slice(0, 5).map(link) : [];
  return links.length && h("div.cluster.named", h("span.muted", "Rules and checks:"), links);
}

function nothingFound({ search }) {
  const missable = search && (judged > rows.length || rows.some(isAbridged));
  const text = missable ? "Nothing in this file matches, but it leaves some text out. " : "No trajectory matches. ";
  return h("p.empty", text, h("a", { href: overviewLink({}) }, "Show all"));
}

function filterBar(route, apply) {
  /** Each option is `[the filters that it sets, its text]`. */
  function select(label, options) {
    const isSet = (filters) =>
      Object.entries(filters).every(([name, value]) => `${value ?? ""}` === (route[name] ?? ""));
    const onchange = ({ target }) => apply(options[target.selectedIndex][0]);
    const option = ([filters, text]) =>
      h("option", { value: Object.values(filters).filter(Boolean).join(" "), selected: isSet(filters) }, text);
    return h("select", { "aria-label": label, onchange }, options.map(option));
  }

  const lineOption = ({ rule, check }) => {
    const { name, checks } = run.rules[rule];
    return [
      filterOn(rule, check),
      check == null ? `${rule + 1}. ${name}` : `\u2003“${checks[check].quote.slice(0, 80)}”`,
    ];
  };
  const verdicts = SHOWN_VERDICTS.map((verdict) => [{ verdict }, VERDICTS[verdict].word]);
  if (rows.some((row) => row.labels)) verdicts.push([{ verdict: "disagrees" }, "disagrees with its label"]);
  const groups = run.by?.groups.map(({ name }) => [{ group: name }, name]);
  const search = { id: "filter-search", type: "search", placeholder: "Search runs and rules", "aria-label": "Search" };
  return h(
    "div.cluster.filters",
    { role: "search" },
    h("input", { ...search, value: route.search, oninput: (event) => apply({ search: event.target.value }) }),
    select("Rule", [[filterOn(), "All rules and checks"], ...LINES.map(lineOption)]),
    select("Verdict", [[{ verdict: null }, "All verdicts"], ...verdicts]),
    groups && select("Group", [[{ group: null }, `Any ${run.by.field}`], ...groups]),
  );
}

export function overviewView(route) {
  const [rules, count, results] = [h("section.card.scroller"), h("span.muted", { role: "status" }), h("div")];

  function draw() {
    const found = filteredRows(route);
    fill(rules, rulesTable(route));
    fill(count, found.length < rows.length && `${number(found.length)} of `, number(rows.length));
    fill(
      results,
      meaningOf(route),
      namedLines(route),
      found.length ? mapOf(found, route, chosenIn(route)) : nothingFound(route),
    );
  }

  function apply(change) {
    route = { ...filtersOf(route), ...change };
    noteRoute(overviewLink(route));
    draw();
  }

  draw();
  return [
    h("div.cluster.spread", h("div", h("h1", headline()), subheading()), h("div.tiles", SHOWN_VERDICTS.map(tile))),
    rules,
    groupsCard(),
    h(
      "section.card",
      { id: "trajectories" },
      h("div.cluster.spread.padded", h("div.cluster", h("h2", "Trajectories"), count), filterBar(route, apply)),
      leftOut(),
      results,
    ),
  ];
}
