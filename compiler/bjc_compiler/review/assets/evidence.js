// How a trigger or check does on the samples, and the examples made from it.
import { counted, h, number, prose } from "shared/dom.js";
import { eventCard } from "shared/event.js";
import { timelineOf } from "shared/timeline.js";
import { verdictBadge, verdictBar, verdictCounts, verdictSign } from "shared/verdict.js";

export function warningsOf(card) {
  const warning = (title, text) => h("p.notice.is-error", h("strong", title), " ", prose(text));
  return [card.flag && warning("Look at this:", card.flag), card.names.map((name) => warning("Unconfirmed:", name))];
}

function agreementOf({ labels, disagreements }) {
  if (!disagreements) return verdictBadge("true", `the rule contradicts none of ${counted(labels, "label")}`);
  return verdictBadge("false", `the rule contradicts ${number(disagreements)} of ${counted(labels, "label")}`);
}

export function samplesOf(card) {
  if (!card.samples) return h("p.muted", "No samples were given. Name some logs after the spec to try this on them.");
  const failure = ({ id, verdict, reasoning }) =>
    h("p.failure", verdictSign(verdict), h("span", h("code", id), " ", h("span.muted", reasoning)));
  return h(
    "section.stack.tight.samples",
    h("h3", card.role === "check" ? "This check" : "The rule", ` on ${counted(card.samples, "sample")}`),
    card.needModel < card.samples && verdictBar(card.totals),
    h(
      "div.cluster.spread",
      h(
        "div.cluster",
        verdictCounts(card.totals),
        card.needModel && h("span.tag.model", `◇ ${number(card.needModel)} left to a model`),
      ),
      card.labels && agreementOf(card),
    ),
    card.failures.map(failure),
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
      h("div", verdictBadge(verdict, title)),
      timelineOf(found),
      found.answers.map((answer) => h("p.muted", `If a model says ${answer}.`)),
      h("p.muted", found.reasoning),
    );
  const examples = [example(card.passing, "true", "would pass"), example(card.failing, "false", "would fail")];
  return examples.some(Boolean) && h("section.stack.tight", h("h3", "Generated examples"), h("div.examples", examples));
}
