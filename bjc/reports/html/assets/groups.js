// The rates that `--by` asked for: a column for each group, and a row for each rule and each check that was broken.
import { h, number } from "shared/dom.js";
import { WHOLE, countsOf, decidedIn, run } from "./data.js";
import { filterOn, overviewLink } from "./route.js";
import { LINES, lineName } from "./rules.js";

function rateCell(rule, check, group) {
  const counts = countsOf(rule, check, group);
  const decided = decidedIn(counts);
  const caveats = [
    counts.partly && `${number(counts.partly)} partly judged`,
    counts.error && `${number(counts.error)} error`,
  ];
  const href = overviewLink({ ...filterOn(rule, check), group: group.name, verdict: counts.false ? "false" : null });
  const rate = decided && counts.false / decided;
  const share = [h("strong", `${Math.round(100 * rate)}%`), ` ${number(counts.false)} of ${number(decided)}`];
  return h(
    "td.rate",
    { "--shade": `${rate && Math.round(8 + 37 * rate)}%` },
    decided ? h("a", { href }, share) : h("span.zero", "–"),
    caveats.map((caveat) => caveat && h("span.tag.failed", caveat)),
  );
}

export function groupsCard() {
  if (!run.by) return null;
  const { field, groups } = run.by;
  const lineRow = ({ rule, check }) =>
    h(
      check == null ? "tr.of-rule" : "tr.of-check",
      h("th", { scope: "row" }, rule === WHOLE ? "Any rule" : lineName({ rule, check })),
      groups.map((group) => rateCell(rule, check, group)),
    );
  const lines = [{ rule: WHOLE }, ...LINES.filter(({ rule, check }) => check == null || countsOf(rule, check).false)];
  const headings = groups.map(({ name }) => h("th.rate", { scope: "col" }, name));
  return h(
    "section.card.scroller",
    h(
      "table.groups",
      h("thead", h("tr", h("th", h("h2", `Failing runs by ${field}`)), headings)),
      h("tbody", lines.map(lineRow)),
    ),
  );
}
