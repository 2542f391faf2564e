// One trigger or check, and the answers to it.
import { codeOf, methodTag, quoteOf } from "shared/check.js";
import { button, fill, h, prose } from "shared/dom.js";
import { action, backAction, problemBox, sourceOf, warningsOf } from "./controls.js";
import { diagramOf } from "./diagram.js";
import { editorFor } from "./editor.js";
import { countsLine, examplesOf, matchesOf, samplesOf } from "./evidence.js";
import { OUTCOMES, ROLES, currentStep, isStale, move, redraw, request, state, unfinished } from "./session.js";

const METHODS = {
  model: "drafted by a model",
  offline: "drafted offline",
  fallback: "no deterministic check was found",
};

/** The old and the new words side by side. `successor` lets a person choose the new ones. */
function rewordingOf({ old, new: now, replaced }, successor) {
  const marked = (pieces, tag) => pieces.map(([text, differs]) => (differs && text.trim() ? h(tag, text) : text));
  const side = (title, ...content) => h("div.stack.tight", h("span.eyebrow", title), content);
  return h(
    "div.rewording",
    side("The spec said", h("blockquote.quote", marked(old, "del")), replaced.map(codeOf)),
    successor
      ? side("Keep it for this sentence", successor)
      : side("It now says", h("blockquote.quote", marked(now, "ins"))),
  );
}

function successorChoice({ successors, sentence }) {
  const shown = h("div", successors.includes(sentence) && quoteOf(sentence));
  const onchange = () => fill(shown, select.value && quoteOf(select.value));
  const option = (text) => h("option", { value: text, selected: text === sentence }, text.slice(0, 120) || "Choose…");
  const select = h(
    "select",
    { "aria-label": "The sentence to keep it for", onchange },
    ["", ...successors].map(option),
  );
  return { select, element: [select, shown] };
}

function headerOf(card, successor) {
  const isPart = card.quote && !card.retired && !card.quote.includes(card.sentence.slice(0, -1));
  return h(
    "header.stack.tight",
    h(
      "span.eyebrow",
      card.retired ? "Your earlier check" : ROLES[card.role],
      card.choice && ` · ${OUTCOMES[card.choice]}`,
    ),
    h("h1", card.rule, card.subheading && h("span.muted", ` › ${card.subheading}`)),
    card.rewording ? rewordingOf(card.rewording, successor?.element) : quoteOf(card.sentence),
    isPart && h("p.muted", "This check is for: ", prose(card.quote)),
  );
}

function definitionsOf({ definitions }) {
  const definition = ({ plain, code }) => h("details.definition", h("summary", prose(plain)), codeOf(code));
  return definitions.length && h("section.stack.tight", h("h3", "What it uses"), definitions.map(definition));
}

export function itemCard(card) {
  const [meaning, source, evidence] = [h("div.stack.tight"), h("div.stack.tight.source"), h("div.stack.evidence")];
  const [problem, counts, actions] = [problemBox(), h("div.counts"), h("footer.actions")];
  const successor = card.retired ? successorChoice(card) : null;

  /** `answer` is the one being tried, if `shown` is not the card as it stands. */
  function show(shown, answer) {
    const tags = [methodTag(shown.semantic), shown.code === card.draft && h("span.tag", METHODS[card.method])];
    const plain = !shown.asks && [h("p.plain", prose(shown.plain)), diagramOf(shown.diagram)];
    fill(meaning, h("div.cluster.tags", tags), plain);
    fill(evidence, h("div.stack.tight", warningsOf(shown)), samplesOf(shown, answer));
    evidence.append(...[definitionsOf(shown), examplesOf(shown), matchesOf(shown)].filter(Boolean));
    fill(counts, countsLine(shown));
    fill(problem);
    if (answer) counts.scrollIntoView({ block: "nearest" });
  }

  function showProblem(error) {
    fill(counts);
    fill(problem, error.message).scrollIntoView({ block: "nearest" });
  }

  /** With no answer, it goes back to the draft and stays on this card. */
  async function submit(answer) {
    if (actions.inert) return;
    actions.inert = true;
    try {
      const sent = answer && { ...answer, sentence: successor?.select.value };
      Object.assign(state, await request("answer", { at: card.at, answer: sent, code: card.code }));
      unfinished.set(card.at, null);
      if (answer && currentStep() === `${card.at}`) move("on");
      else redraw();
    } catch (error) {
      actions.inert = false;
      if (isStale(error)) redraw(error.message);
      else showProblem(error);
    }
  }

  function edit(choice) {
    const cancel = () => {
      unfinished.set(card.at, unfinished.get(card.at) && { ...unfinished.get(card.at), open: false });
      rest();
    };
    const handlers = { onCard: show, onProblem: showProblem, onSubmit: submit, onCancel: cancel };
    const editor = editorFor(card, choice, [problem, counts], handlers);
    fill(source, editor.element);
    fill(actions, action("", "Cancel", "Escape", cancel), action(".primary", "Use this", "Enter", editor.submit));
    editor.field.focus();
  }

  function rest() {
    const typed = unfinished.get(card.at);
    const isChanged = card.code !== card.draft;
    show(card);
    fill(
      source,
      sourceOf(card),
      isChanged &&
        h(
          "p.muted.draft",
          "The draft: ",
          h("code", card.draft),
          " ",
          button(".link", "Go back to the draft", () => submit(null)),
        ),
      typed &&
        h(
          "p.muted.draft",
          "You began to change this. ",
          button(".link", "Go on", () => edit(typed.choice)),
        ),
      problem,
    );
    fill(
      actions,
      backAction(),
      action("", card.retired ? "Retire" : "Drop", "d", () => submit({ choice: "drop" })),
      action("", "Make it a question", "q", () => edit("question")),
      action("", "Edit", "e", () => edit("edit")),
      action(".primary", "Keep", "k", () => submit({ choice: "keep" })),
    );
  }

  rest();
  if (unfinished.get(card.at)?.open) edit(unfinished.get(card.at).choice);
  return [h("div.sheet.stack", headerOf(card, successor), h("div.stack.tight", meaning, source), evidence), actions];
}
