// The cards that list many things: what is kept from before, the sentences with no check, and the whole to confirm.
import { methodTag, quoteOf } from "shared/check.js";
import { button, counted, fill, h, prose } from "shared/dom.js";
import { action, backAction, problemBox, sourceOf, warningsOf } from "./controls.js";
import { countsLine } from "./evidence.js";
import {
  OUTCOMES,
  ROLES,
  askedItems,
  isStale,
  keptItems,
  move,
  redraw,
  request,
  state,
  unfinished,
} from "./session.js";

const KINDS = {
  fact: "taken for a fact",
  context: "taken for no rule",
  unlogged: "not visible in a log",
  dropped: "dropped earlier",
  uncovered: "not covered",
};
const OVERRULINGS = { keep: "a rule, you say", drop: "no rule, you say" };

function outcomeOf(item) {
  if (item.retired && item.choice !== "keep") return item.choice && item.choice !== "drop" ? "edited" : "retired";
  return OUTCOMES[item.choice] ?? (item.asked ? "not answered" : "as before");
}

function summaryLine(item) {
  const isGone = item.choice === "drop" || (item.retired && !item.choice);
  const quote = item.retired && !isGone ? item.sentence : item.quote;
  return h(
    `li.stack.tight${isGone ? ".dropped" : ""}`,
    h(
      "div.cluster.tags",
      h(`span.badge.is-${item.asked && !item.choice ? "error" : "na"}`, outcomeOf(item)),
      methodTag(item.semantic),
      h("span.tag", item.subheading),
      h("a", { href: `#${item.at}` }, "Change"),
    ),
    quote ? quoteOf(quote) : h("p", h("strong", `${ROLES[item.role]}: `), prose(item.plain)),
    sourceOf(item),
    item.totals && countsLine(item),
    item.choice !== "drop" && warningsOf(item),
    unfinished.get(item.at) && h("p.notice.is-error", "You began to change this. What you typed is not used."),
  );
}

function byRule(items, lineOf) {
  return [...Map.groupBy(items, (item) => item.rule)].map(([rule, parts]) =>
    h(
      "section.stack.tight",
      h("h2", rule, state.dropped.includes(rule) && h("span.tag.failed", "dropped: it has no check left")),
      h("ul.lines", parts.map(lineOf)),
    ),
  );
}

function listCard(title, introduction, content, onward) {
  return [
    h("div.sheet.stack", h("header", h("h1", title), h("p.muted", introduction)), content),
    h(
      "footer.actions",
      backAction(),
      action(".primary", onward, "k", () => move("on")),
    ),
  ];
}

export const keptCard = () =>
  listCard(
    "Kept from before",
    "These stay as they are, unless you change one.",
    byRule(keptItems(), summaryLine),
    "Keep them all",
  );

function sentenceLine({ at }) {
  const element = h("li.stack.tight", { id: `sentence-${at}` });

  function overruling(label, choice) {
    const isChosen = state.sentences[at].choice === choice;
    const overrule = async (click) => {
      if (click.detail > 1) return;
      const answer = isChosen ? null : { choice };
      await request("overrule", { at, answer }).then(
        (reply) => Object.assign(state, reply),
        (error) => redraw(error.message),
      );
      draw().querySelector(`[data-choice="${choice}"]`).focus();
    };
    return button(".small", label, overrule, { "aria-pressed": isChosen, "data-choice": choice });
  }

  function draw() {
    const { kind, choice, subheading, sentence, reason } = state.sentences[at];
    const badge = h(
      `span.badge.is-${kind === "uncovered" && !choice ? "error" : "na"}`,
      OVERRULINGS[choice] ?? KINDS[kind],
    );
    const buttons = h(
      "span.cluster.overruling",
      kind === "uncovered" && overruling("No rule", "drop"),
      overruling("This is a rule", "keep"),
    );
    return fill(
      element,
      h("div.cluster.tags", badge, h("span.tag", subheading), buttons),
      quoteOf(sentence),
      h("p.muted", prose(reason)),
    );
  }

  return draw();
}

export function sentencesCard() {
  const introduction =
    "Nothing judges these. One that you call a rule gets a question now, and the next compile with a model or samples drafts a check for it.";
  return listCard("Sentences with no check", introduction, byRule(state.sentences, sentenceLine), "Go on");
}

function showEnding(title, text) {
  fill(
    document.querySelector("main"),
    h("div.card.sheet.stack.tight.ended", { role: "status" }, h("h1", title), h("p.muted.text", text)),
  );
}

export function confirmCard() {
  const { revision } = state; // What this card shows, whatever this tab learns later.
  const problem = problemBox();
  const waiting = h(
    "p.notice.is-na",
    { hidden: true },
    "Writing. If there are more specs, that waits for their reviews.",
  );
  const unanswered = askedItems().filter((item) => !item.choice).length;
  const warned = state.items.filter(
    (item) => item.choice !== "drop" && (item.warnings.length || item.contradictions?.length),
  );
  const overruled = state.sentences.filter((sentence) => sentence.choice);
  const overruledLine = ({ choice, sentence }) =>
    h("li", h("span.badge.is-na", OVERRULINGS[choice]), quoteOf(sentence));

  const end = (how, title, advice) => async () => {
    actions.inert = true;
    waiting.hidden = how !== "confirm";
    try {
      showEnding(title, `${await request(how, { revision })} ${advice}`.trim());
    } catch (error) {
      [actions.inert, waiting.hidden] = [false, true];
      if (isStale(error)) redraw(error.message);
      else if (error.status === 410) showEnding("Nothing was written", error.message);
      else fill(problem, error.message).scrollIntoView({ block: "center" });
    }
  };

  const actions = h(
    "footer.actions",
    backAction(),
    action(
      "",
      "Stop without writing",
      null,
      end("stop", "Stopped", "Nothing was written. Run the same command to go on."),
    ),
    action(".primary", "Write it", null, end("confirm", "Confirmed", "You can close this page.")),
  );
  return [
    h(
      "div.sheet.stack",
      h(
        "header",
        h("h1", "Write this judge?"),
        h("p.muted", "Nothing is written yet. It goes to ", h("code", state.path)),
      ),
      problem,
      waiting,
      unanswered && h("p.notice.is-error", `${counted(unanswered, "card")} with no answer will stay as drafted.`),
      warned.length && h("p.notice.is-error", `See the warnings on ${counted(warned.length, "card")} below.`),
      state.removed.map((name) => h("p.notice.is-na", h("strong", name), " is removed: the spec no longer has it.")),
      byRule(state.items, summaryLine),
      overruled.length &&
        h("section.stack.tight", h("h2", "Sentences that you overruled"), h("ul.lines", overruled.map(overruledLine))),
    ),
    actions,
  ];
}
