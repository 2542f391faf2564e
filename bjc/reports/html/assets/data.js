// The run, and its trajectories as rows. A row's verdicts and labels are letters: its own, then one for each rule.
import { pageData } from "shared/dom.js";
import { WORST_FIRST } from "shared/verdict.js";

export const { run, rows } = pageData();

const BY_LETTER = { t: "true", f: "false", n: "na", e: "error" };

/** In place of a rule's index: the whole trajectory. */
export const WHOLE = -1;

export const verdictOf = (row, rule = WHOLE) => BY_LETTER[row.verdicts[rule + 1]];

export const labelOf = (row, rule = WHOLE) => BY_LETTER[row.labels?.[rule + 1]];

export const ruleIndex = (name) => run.rules.findIndex((rule) => rule.name === name);

const disagreesOn = (row, rule) => Boolean(labelOf(row, rule)) && labelOf(row, rule) !== verdictOf(row, rule);

export function disagreementsOf(row) {
  return row.labels ? [...run.rules.keys(), WHOLE].filter((rule) => disagreesOn(row, rule)) : [];
}

export function rulesWorstFirst(row) {
  const rank = (rule) => WORST_FIRST.indexOf(verdictOf(row, rule));
  return [...run.rules.keys()].sort((one, other) => rank(one) - rank(other));
}

/** The explanation of the clause that gave a rule its verdict. */
export function reasonOf(row, rule) {
  const clauses = row.results?.[rule]?.clauses ?? [];
  return clauses.find((clause) => clause.verdict === verdictOf(row, rule) && clause.reasoning)?.reasoning;
}

/** Rows by id. Two logs can give the same id, so `copy` tells such rows apart. */
export const rowsById = Map.groupBy(rows, (row) => row.id);
for (const namesakes of rowsById.values()) namesakes.forEach((row, copy) => (row.copy = copy));

function searchTextOf(row) {
  row.searchText ??= [
    [row.id, row.description, row.source],
    row.results?.map((result) => result.clauses.map((clause) => clause.reasoning)),
    row.events?.map((event) => [event.action, event.text, event.fields]),
  ]
    .flat(Infinity)
    .join(" ")
    .toLowerCase();
  return row.searchText;
}

/** The rows that the route's filters let through, worst first. */
export function filteredRows({ rule: name, verdict, search = "" }) {
  const rule = ruleIndex(name);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const hasVerdict = (row) => {
    if (verdict !== "disagrees") return !verdict || verdictOf(row, rule) === verdict;
    return rule === WHOLE ? disagreementsOf(row).length > 0 : disagreesOn(row, rule);
  };
  const kept = rows.filter((row) => hasVerdict(row) && words.every((word) => searchTextOf(row).includes(word)));
  const byVerdict = Object.groupBy(kept, (row) => verdictOf(row, rule));
  return WORST_FIRST.flatMap((each) => byVerdict[each] ?? []);
}
