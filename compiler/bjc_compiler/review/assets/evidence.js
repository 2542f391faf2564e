// How a trigger or check does on the samples, and the examples made from it.
import { explanationOf } from "shared/check.js";
import { button, counted, fill, h, number } from "shared/dom.js";
import { eventCard } from "shared/event.js";
import { firstCited, marksOf, timelineOf } from "shared/timeline.js";
import { VERDICTS, isFinding, verdictBadge, verdictBar, verdictCounts, verdictSign } from "shared/verdict.js";
import { request } from "./session.js";

const FIRST_RUNS = 5;

/** Green only for labels that were really compared with a verdict. */
function agreementOf({ labels, compared, contradictions }) {
  const open = labels - compared;
  return [
    contradictions.length
      ? verdictBadge("false", `the rule contradicts ${number(contradictions.length)} of ${counted(labels, "label")}`)
      : compared && verdictBadge("true", `the rule contradicts none of ${counted(compared, "label")}`),
    open && h("span.tag", `${counted(open, "label")} cannot be compared without a model`),
  ];
}

export function countsLine(card) {
  const left = card.needModel && h("span.tag.model", `◇ ${number(card.needModel)} left to a model`);
  return card.samples && h("div.cluster", verdictCounts(card.totals), left, agreementOf(card));
}

function openedRun(run) {
  const telling = run.clauses.filter((clause) => isFinding(clause.verdict));
  const clauses = telling.length ? telling : run.clauses;
  const events = h("div.run-events", { tabindex: 0 }, timelineOf(run, marksOf(clauses.map((clause) => ({ clause })))));
  requestAnimationFrame(() => {
    const first = events.querySelector(`[data-at="${firstCited(clauses)}"]`);
    if (first) events.scrollTop = first.offsetTop - events.clientHeight / 2;
  });
  return [telling.map((clause) => explanationOf(clause, run.events)), events];
}

/** A list of sample runs, each of which opens on its events. `asked` says what to judge them by. */
function runList(runs, asked) {
  function line({ sample, id, verdict, reasoning, label }) {
    const body = h("div.stack.tight");
    const ontoggle = async () => {
      if (body.childElementCount) return;
      fill(body, await request("run", { ...asked, sample }).then(openedRun, (error) => h("p.muted", error.message)));
    };
    const labelled = label && h("strong", `labelled ${VERDICTS[label].word}`);
    const summary = h("summary", verdictSign(verdict), h("code", id), labelled, h("span.muted", reasoning));
    return h("details.failure", { ontoggle }, summary, body);
  }

  const rest = runs.slice(FIRST_RUNS);
  const showAll = ({ target }) => target.replaceWith(...rest.map(line));
  return [
    runs.slice(0, FIRST_RUNS).map(line),
    rest.length && button(".link.all", `Show all ${number(runs.length)}`, showAll),
  ];
}

/** `answer` is the one that is being tried, if any. */
export function samplesOf(card, answer) {
  if (!card.samples) return h("p.muted", "No samples were given. Name some logs after the spec to try this on them.");
  const asked = { at: card.at, answer };
  const group = (title, runs, more) =>
    runs.length && h("div.stack.tight.runs", h("span.eyebrow", title), runList(runs, { ...asked, ...more }));
  const { false: failing = [], error: undecided = [] } = Object.groupBy(card.failures, (run) => run.verdict);
  return h(
    "section.stack.tight.samples",
    h("h3", card.role === "check" ? "This check" : "The rule", ` on ${counted(card.samples, "sample")}`),
    card.needModel < card.samples && verdictBar(card.totals),
    countsLine(card),
    group("Failing", failing),
    group("Undecided", undecided),
    group("Against their labels", card.contradictions, { whole_rule: true }),
  );
}

export function matchesOf(card) {
  const match = ({ pattern, runs, undecided, events }) =>
    h(
      "div",
      h(
        "p.match",
        h("strong", pattern),
        h(runs ? "span.tag" : "span.tag.failed", `in ${number(runs)} of ${counted(card.samples, "sample")}`),
        undecided && h("span.tag.failed", `undecided in ${number(undecided)}`),
      ),
      events.map((event) => eventCard(event)),
    );
  return card.matches.length && h("section.stack.tight", h("h3", "Matching sample events"), card.matches.map(match));
}

export function examplesOf(card) {
  const example = (found, verdict, title) =>
    found &&
    h(
      "div.example.stack.tight",
      h("div.cluster", verdictBadge(verdict, title), found.sample && h("span.tag", `from ${found.sample}`)),
      timelineOf(found),
      found.answers.map((answer) => h("p.muted", `If a model says ${answer}.`)),
      h("p.muted", found.reasoning),
    );
  const examples = [example(card.passing, "true", "would pass"), example(card.failing, "false", "would fail")];
  return examples.some(Boolean) && h("section.stack.tight", h("h3", "Examples"), h("div.examples", examples));
}
