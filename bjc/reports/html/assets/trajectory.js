// One trajectory: its verdicts beside its timeline.
import { counted, fill, h, number } from "shared/dom.js";
import { marksOf, timelineOf } from "shared/timeline.js";
import { isFinding, verdictBadge } from "shared/verdict.js";
import { WHOLE, disagreementsOf, filteredRows, rowsById, ruleIndex, rulesWorstFirst, run, verdictOf } from "./data.js";
import { labelTag, ruleCard } from "./findings.js";
import { filtersOf, noteRoute, overviewLink, trajectoryLink } from "./route.js";

function neighbours(row, route) {
  const found = filteredRows(route);
  const at = found.indexOf(row);
  const turn = (id, label, key, to) =>
    h("a.button", { id, href: to && trajectoryLink(to, route, ruleIndex(route.rule)) }, label, " ", h("kbd", key));
  return h(
    "nav.cluster",
    { "aria-label": "Trajectories" },
    h("a.button", { id: "back", href: overviewLink(filtersOf(route)) }, "← Overview"),
    at >= 0 && [
      turn("previous", "Previous", "k", found[at - 1]),
      turn("next", "Next", "j", found[at + 1]),
      h("span.muted", `${number(at + 1)} of ${number(found.length)}`),
    ],
  );
}

function trajectoryHeading(row) {
  const facts = [
    !run.evidenceOnly && row.length && counted(row.length, "event"),
    row.complete === false && "the run is not complete",
    row.source,
  ];
  return h(
    "div",
    h("div.cluster.title", h("h1", row.id), verdictBadge(verdictOf(row)), labelTag(row, WHOLE)),
    h("p", row.description),
    h("p.muted", facts.filter(Boolean).join(" · ")),
  );
}

const decides = (row, verdict) => isFinding(verdict) || (verdict === "true" && verdictOf(row) === "true");

function omissionOf(row) {
  if (row.timeline && !run.evidenceOnly) return !row.length && h("p.notice.is-na", "This trajectory has no events.");
  const held = row.timeline
    ? "A saved result holds only the cited events"
    : `To stay small, this file holds only the ${row.results ? "deciding events" : "verdicts"}`;
  return h("p.notice.is-na", `${held} of this run. To see all of it, judge its log alone with --html.`);
}

/** The clauses that gave the trajectory its verdict are always marked, and others when they are chosen. */
function markedClauses(row, chosenRule, chosenClause) {
  return rulesWorstFirst(row).flatMap((rule) =>
    row.results[rule].clauses
      .map((clause, index) => ({
        clause,
        label: run.rules[rule].name,
        chosen: rule === chosenRule && index === (chosenClause ?? index),
      }))
      .filter(({ clause, chosen }) => chosen || decides(row, clause.verdict)),
  );
}

export function trajectoryView(route) {
  const row = rowsById.get(route.id ?? "")?.[route.copy ?? 0];
  if (!row) return [h("h1", "This report has no such trajectory"), h("a", { href: overviewLink({}) }, "Overview")];
  const events = h("section.card.events", { "aria-label": "Timeline", tabindex: 0 }, omissionOf(row));
  const link = (rule, clause) => trajectoryLink(row, route, rule, clause);

  /** Marks the timeline, and returns the card of the event at `at`, or else of the clause's first evidence. */
  function mark(rule, clause, at) {
    if (!row.results) return null;
    const marked = markedClauses(row, rule, clause);
    const timeline = timelineOf(row.events, marksOf(marked), run.evidenceOnly ? 0 : row.length);
    fill(events, omissionOf(row), timeline);
    for (const card of cards.querySelectorAll(".clause")) {
      card.classList.toggle("chosen", card.dataset.clause === `${rule} ${clause}`);
    }
    const citing = marked.filter((each) => each.clause.citations.length && (each.chosen || rule === WHOLE));
    at ??= (citing.find((each) => isFinding(each.clause.verdict)) ?? citing[0])?.clause.citations[0].at;
    return events.querySelector(`[data-at="${at}"]`);
  }

  function select(rule, clause, at) {
    noteRoute(link(rule, clause));
    const card = mark(rule, clause, at);
    card?.scrollIntoView({ block: "center" });
    if (at != null) card.focus({ preventScroll: true });
  }

  const focus = ruleIndex(route.focus);
  const isOpen = (rule) => rule === focus || decides(row, verdictOf(row, rule)) || disagreementsOf(row).includes(rule);
  const cards = h(
    "section.stack.tight.verdicts",
    { "aria-label": "Verdicts" },
    rulesWorstFirst(row).map((rule) => ruleCard(row, rule, isOpen(rule), { link, select })),
  );
  const evidence = mark(focus, route.clause && Number(route.clause));
  queueMicrotask(() => {
    // Once it is on the page: each pane scrolls by itself, and the page stays at its top.
    events.scrollTop = evidence ? evidence.offsetTop - events.clientHeight / 3 : 0;
    cards.scrollTop = cards.querySelector(`[data-rule="${focus}"]`)?.offsetTop ?? 0;
  });
  return [h("div.cluster.spread", trajectoryHeading(row), neighbours(row, route)), h("div.panes", cards, events)];
}
