// One trajectory: its verdicts beside its timeline.
import { button, counted, fill, h, number } from "shared/dom.js";
import { firstCited, marksOf, timelineOf } from "shared/timeline.js";
import { isFinding, verdictBadge } from "shared/verdict.js";
import { WHOLE, chosenIn, disagreementsOf, eventText, filteredRows, isAbridged, outcomeOf } from "./data.js";
import { rows, rowsById, ruleIndex, rulesWorstFirst, run, verdictOf, wordsIn } from "./data.js";
import { labelTag, ruleCard } from "./findings.js";
import { filtersOf, noteRoute, overviewLink, trajectoryLink } from "./route.js";

function neighbours(row, route) {
  const found = filteredRows(route);
  const at = found.indexOf(row);
  const turn = (id, label, key, to) =>
    h("a.button", { id, href: to && trajectoryLink(to, route, ruleIndex(route.rule)) }, label, " ", h("kbd", key));
  const back = overviewLink({ ...filtersOf(route), row: at >= 0 ? at + 1 : null });
  return h(
    "nav.cluster",
    { "aria-label": "Trajectories" },
    h("a.button", { id: "back", href: back }, "← Overview"),
    at >= 0 && [
      turn("previous", "Previous", "k", found[at - 1]),
      turn("next", "Next", "j", found[at + 1]),
      h("span.muted", `${number(at + 1)} of ${number(found.length)}`),
    ],
  );
}

function trajectoryHeading(row) {
  const facts = [row.length && counted(row.length, "event"), row.complete === false && "the run is not complete"];
  return h(
    "div.heading",
    h("div.cluster.title", h("h1", row.id), verdictBadge(outcomeOf(row)), labelTag(row, WHOLE)),
    h("p", row.description),
    h("p.muted.facts", [...facts, ...(row.facts ?? []), row.source].filter(Boolean).join(" · ")),
  );
}

const decides = (row, verdict) => isFinding(verdict) || (verdict === "true" && verdictOf(row) === "true");

function omissionOf(row) {
  if (!isAbridged(row)) return !row.length && h("p.notice.is-na", "This trajectory has no events.");
  const kept = row.events ? "a part" : "the verdicts";
  const held = run.evidenceOnly ? "A saved result holds only the cited events" : `This file has room for only ${kept}`;
  const advice = (rows.length > 1 || run.evidenceOnly) && " To see all of it, judge its log alone with --html.";
  return h("p.notice.is-na", `${held} of this run.`, advice);
}

/** The clauses that gave the trajectory its verdict are always marked, and others when they are chosen. */
function markedClauses(row, chosenRule, chosenClause) {
  const marked = [];
  for (const rule of rulesWorstFirst(row)) {
    const { name, checks } = run.rules[rule];
    row.results[rule].clauses.forEach((clause, index) => {
      const chosen = rule === chosenRule && index === chosenClause;
      const label = checks.length > 1 && clause.check != null ? `“${checks[clause.check].quote}”` : name;
      const isShown =
        chosen || decides(row, clause.verdict) || (rule === chosenRule && !isFinding(verdictOf(row, rule)));
      if (isShown) marked.push({ clause, label, rule, index });
    });
  }
  return marked;
}

/** The clause that the address names, or else that of the check that it filters on. */
function clauseIn(route, row, focus) {
  if (route.clause) return Number(route.clause);
  const { rule, check } = chosenIn(route);
  if (rule !== focus || check == null || !row.results) return null;
  const index = row.results[rule].clauses.findIndex((clause) => clause.check === check);
  return index < 0 ? null : index;
}

/** The positions of the events that hold a word of the search. */
function foundIn(row, search) {
  const words = wordsIn(search);
  const found = words.length ? row.events.filter((event) => words.some((word) => eventText(event).includes(word))) : [];
  return found.map((event) => event.at);
}

export function trajectoryView(route) {
  const row = rowsById.get(route.id ?? "")?.[route.copy ?? 0];
  if (!row) return [h("h1", "This report has no such trajectory"), h("a", { href: overviewLink({}) }, "Overview")];
  const events = h("section.card.events", { "aria-label": "Timeline", tabindex: 0 }, omissionOf(row));
  const link = (rule, clause) => trajectoryLink(row, route, rule, clause);

  /** Marks the timeline, and returns the card of the event at `at`, or else of the first violation. */
  function mark(rule, clause, at) {
    if (!row.results) return null;
    const marked = markedClauses(row, rule, clause);
    const marks = marksOf(marked);
    const found = foundIn(row, route.search);
    for (const place of found) marks.set(place, [...(marks.get(place) ?? []), { role: "found" }]);
    fill(events, omissionOf(row), timelineOf(row, marks));
    for (const card of cards.querySelectorAll(".clause")) {
      card.classList.toggle("chosen", card.dataset.clause === `${rule} ${clause}`);
    }
    const inFocus = marked.filter(
      (each) => rule === WHOLE || (each.rule === rule && each.index === (clause ?? each.index)),
    );
    const cited = firstCited(inFocus.map((each) => each.clause));
    at ??= isFinding(verdictOf(row)) ? (cited ?? found[0]) : (found[0] ?? cited);
    return events.querySelector(`[data-at="${at}"]`);
  }

  /** With `at`, goes to that event, and offers a way back to `origin`, the button that led there. */
  function select(rule, clause, at, origin) {
    noteRoute(link(rule, clause));
    const card = mark(rule, clause, at);
    if (!card || at == null) return;
    const goBack = () => {
      wayBack.remove();
      origin.focus({ preventScroll: true });
      origin.scrollIntoView({ block: "center" });
    };
    const wayBack = button(".small", ["↩ Back to the check ", h("kbd", "Esc")], goBack, { id: "way-back" });
    card.querySelector(".said").append(wayBack);
    card.scrollIntoView({ block: "center" });
    card.focus({ preventScroll: true });
  }

  const focus = ruleIndex(route.focus);
  const clause = clauseIn(route, row, focus);
  const isOpen = (rule) => rule === focus || decides(row, verdictOf(row, rule)) || disagreementsOf(row).includes(rule);
  const cards = h(
    "section.stack.tight.verdicts",
    { "aria-label": "Verdicts" },
    rulesWorstFirst(row).map((rule) => ruleCard(row, rule, isOpen(rule), { link, select })),
  );
  const evidence = mark(focus, clause);
  queueMicrotask(() => {
    // Once it is on the page: each pane scrolls by itself, and the page stays at its top.
    events.scrollTop = evidence ? evidence.offsetTop - events.clientHeight / 3 : 0;
    const card = cards.querySelector(".clause.chosen") ?? cards.querySelector(`[data-rule="${focus}"]`);
    cards.scrollTop = card ? card.offsetTop - 48 : 0;
  });
  return [h("div.cluster.spread", trajectoryHeading(row), neighbours(row, route)), h("div.panes", cards, events)];
}
