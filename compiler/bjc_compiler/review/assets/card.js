// One trigger or check, and the answers to it.
import { codeOf, methodTag, quoteOf } from "shared/check.js";
import { button, fill, h, prose } from "shared/dom.js";
import { diagramOf } from "./diagram.js";
import { editorFor } from "./editor.js";
import { examplesOf, matchesOf, samplesOf, warningsOf } from "./evidence.js";
import { OUTCOMES, move, request, state } from "./session.js";

export const ROLES = { check: "Check", when: "Applies when", unless: "Does not apply when" };

const METHODS = {
  model: "drafted by a model",
  offline: "drafted offline",
  fallback: "no deterministic check was found",
};

/** `key` is the key that presses it. */
export const action = (selector, label, key, onclick) =>
  button(selector, [label, " ", h("kbd", { "aria-hidden": true }, key)], onclick, { "data-key": key });

export const backAction = () => action(".back", "← Back", "b", () => move("back"));

export const problemBox = () => h("pre.notice.is-false.problem", { role: "alert" });

export function itemCard(card) {
  const [meaning, source, evidence] = [h("div.stack.tight"), h("div"), h("div.stack.evidence")];
  const [problem, actions] = [problemBox(), h("footer.actions")];

  function show(shown) {
    const tags = [methodTag(shown.semantic), shown.code === card.draft && h("span.tag", METHODS[card.method])];
    fill(meaning, h("div.cluster.tags", tags), h("p.plain", prose(shown.plain)), diagramOf(shown.diagram));
    fill(evidence, h("div.stack.tight", warningsOf(shown)), samplesOf(shown), examplesOf(shown), matchesOf(shown));
    fill(problem);
  }

  const showProblem = (error) => fill(problem, error.message).scrollIntoView({ block: "nearest" });

  async function submit(answer) {
    actions.inert = true;
    try {
      Object.assign(state, await request("answer", { at: card.at, answer }));
      move("on");
    } catch (error) {
      actions.inert = false;
      showProblem(error);
    }
  }

  function edit(choice) {
    const editor = editorFor(card, choice, { onCard: show, onProblem: showProblem, onSubmit: submit, onCancel: rest });
    fill(source, editor.element);
    fill(
      actions,
      action("", "Cancel", "Escape", rest),
      action(".primary", "Use this", "Enter", () => submit(editor.answer())),
    );
    editor.field.focus();
  }

  function rest() {
    show(card);
    fill(
      source,
      codeOf(card.code),
      card.code !== card.draft && h("p.muted.draft", "The draft: ", h("code", card.draft)),
    );
    fill(
      actions,
      backAction(),
      action("", "Drop", "d", () => submit({ choice: "drop" })),
      action("", "Make it a question", "q", () => edit("question")),
      action("", "Edit", "e", () => edit("edit")),
      action(".primary", "Keep", "k", () => submit({ choice: "keep" })),
    );
  }

  rest();
  return [
    h(
      "div.sheet.stack",
      h(
        "header.stack.tight",
        h("span.eyebrow", ROLES[card.role], card.choice && ` · ${OUTCOMES[card.choice]}`),
        h("h1", card.rule),
        quoteOf(card.sentence),
        card.quote &&
          !card.quote.includes(card.sentence.slice(0, -1)) &&
          h("p.muted", "This check is for: ", prose(card.quote)),
      ),
      h("div.stack.tight", meaning, source, problem),
      evidence,
    ),
    actions,
  ];
}
