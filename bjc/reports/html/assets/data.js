// The run, and its trajectories as rows. A row's `verdicts` and `labels` are letters: its own, then one for each rule.
// Its `checks` has a letter for each check of each rule.
import { pageData } from "shared/dom.js";
import { WORST_FIRST, isFinding } from "shared/verdict.js";

export const { run, rows } = pageData();

const BY_LETTER = { t: "true", p: "partly", f: "false", n: "na", s: "skipped", e: "error" };

/** In place of a rule's index: the whole trajectory. */
export const WHOLE = -1;

const firstChecks = run.rules.map((_, rule) => run.rules.slice(0, rule).flatMap((each) => each.checks).length);

/** The verdict as the page shows it: of the whole trajectory, of a rule, or of one of the rule's checks. */
export function outcomeOf(row, rule = WHOLE, check = null) {
  return BY_LETTER[check == null ? row.verdicts[rule + 1] : row.checks[firstChecks[rule] + check]];
}

/** The verdict that a label is compared with. */
export const verdictOf = (row, rule = WHOLE) => outcomeOf(row, rule).replace("partly", "true").replace("skipped", "na");

export const labelOf = (row, rule = WHOLE) => BY_LETTER[row.labels?.[rule + 1]];

export const ruleIndex = (name) => run.rules.findIndex((rule) => rule.name === name);

/** The indexes of the rule and the check that a route filters on. An address counts checks from 1. */
export function chosenIn(route) {
  const rule = ruleIndex(route.rule);
  return { rule, check: run.rules[rule]?.checks[route.check - 1] ? route.check - 1 : null };
}

/** The counts for the whole, a rule or a check, among all runs or those of one group. No run is in two of them. */
export function countsOf(rule = WHOLE, check = null, totals = run.totals) {
  const counts = rule === WHOLE ? totals.runs : check == null ? totals.rules[rule] : totals.checks[rule][check];
  return { ...counts, true: counts.true - counts.partly, na: counts.na - counts.skipped };
}

export const decidedIn = (counts) => counts.true + counts.partly + counts.false;

const disagreesOn = (row, rule) => Boolean(labelOf(row, rule)) && labelOf(row, rule) !== verdictOf(row, rule);

export function disagreementsOf(row) {
  return row.labels ? [...run.rules.keys(), WHOLE].filter((rule) => disagreesOn(row, rule)) : [];
}

export function rulesWorstFirst(row) {
  const rank = (rule) => WORST_FIRST.indexOf(outcomeOf(row, rule));
  return [...run.rules.keys()].sort((one, other) => rank(one) - rank(other));
}

/** The explanation of a check's clause, or else of the clause that gave the rule its verdict. */
export function reasonOf(row, rule, check = null) {
  const clauses = row.results?.[rule]?.clauses ?? [];
  const explains = (clause) =>
    clause.verdict === outcomeOf(row, rule, check) && (check == null || (clause.check ?? check) === check);
  return clauses.find((clause) => explains(clause) && clause.reasoning)?.reasoning;
}

/** Rows by id. Two logs can give the same id, so `copy` tells such rows apart. */
export const rowsById = Map.groupBy(rows, (row) => row.id);
for (const namesakes of rowsById.values()) namesakes.forEach((row, copy) => (row.copy = copy));

export const wordsIn = (search = "") => search.toLowerCase().split(/\s+/).filter(Boolean);

export const eventText = (event) => [event.action, event.parts].flat(Infinity).join(" ").toLowerCase();

/** Whether the file lacks some of the row's text, so that a search can miss it. */
export const isAbridged = (row) => !row.events || row.events.length < row.length || row.events.some((each) => each.cut);

/** A row is found by its own text, and by the names and quotes of what it broke. */
function searchTextOf(row) {
  const broken = (rule, at) => [
    isFinding(outcomeOf(row, at)) ? rule.name : "",
    rule.checks.filter((_, check) => isFinding(outcomeOf(row, at, check))).map((check) => check.quote),
  ];
  row.searchText ??= [
    [row.id, row.description, row.source, row.facts, run.rules.map(broken)],
    Object.values(row.subagents ?? {}).map((subagent) => subagent.description),
    row.results?.map((result) => result.clauses.map((clause) => clause.reasoning)),
    row.events?.map(eventText),
  ]
    .flat(Infinity)
    .join(" ")
    .toLowerCase();
  return row.searchText;
}

const groupNames = new Set(run.by?.groups.map((group) => group.name));

/** The rows that the route's filters let through, worst first. */
export function filteredRows(route) {
  const { rule, check } = chosenIn(route);
  const words = wordsIn(route.search);
  const hasVerdict = (row) => {
    if (route.verdict !== "disagrees") return !route.verdict || outcomeOf(row, rule, check) === route.verdict;
    return rule === WHOLE ? disagreementsOf(row).length > 0 : disagreesOn(row, rule);
  };
  const isInGroup = (row) => !route.group || route.group === (groupNames.has(row.group) ? row.group : "(others)");
  const hasWords = (row) => words.every((word) => searchTextOf(row).includes(word));
  const kept = rows.filter((row) => hasVerdict(row) && isInGroup(row) && hasWords(row));
  const byVerdict = Object.groupBy(kept, (row) => outcomeOf(row, rule, check));
  return WORST_FIRST.flatMap((each) => byVerdict[each] ?? []);
}
