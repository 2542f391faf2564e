import { button, h, prose } from "shared/dom.js";
import { completionFor } from "./completion.js";
import { reference, request, unfinished } from "./session.js";

const PROMPTS = {
  edit: "Edit it in the judge language",
  question: "Ask a model, so that yes means the agent behaved",
  statement: "Say what a model should look for in the run",
};

function helpFor(card) {
  const list = (title, entries) =>
    entries.length && [
      h("h3", title),
      h(
        "dl.examples-of-forms",
        entries.map(([example, meaning]) => h("div", h("dt", h("code", example)), h("dd", prose(meaning)))),
      ),
    ];
  return h(
    "details.reminder",
    h("summary", "How to write it"),
    card.role === "check" && list("Checks", reference.forms),
    list("Which events", reference.patterns),
    list("What this judge remembers and defines", Object.entries(reference.values)),
    list("Functions", Object.entries(reference.functions)),
    h("h3", "Tools"),
    h(
      "p",
      Object.keys(reference.fields).map((name) => [h("code", name), " "]),
    ),
  );
}

/**
 * A field whose text is tried as one types, with the elements of `status` right under it.
 * It calls `onCard` with the card that valid text gives.
 */
export function editorFor(card, choice, status, { onCard, onProblem, onSubmit, onCancel }) {
  const answer = () => ({ choice, text: field.value });
  const start = choice === "edit" ? card.code : card.question;
  let trying = false;

  /** One request at a time, until the text that was tried is the text in the field. */
  async function tryText() {
    if (trying) return;
    trying = true;
    const tried = answer();
    const [show, outcome] = await request("card", { at: card.at, answer: tried }).then(
      (revised) => [onCard, revised],
      (error) => [onProblem, error],
    );
    trying = false;
    if (!field.isConnected) return;
    if (field.value === tried.text) show(outcome, tried);
    else tryText();
  }

  function oninput() {
    unfinished.set(card.at, field.value === start ? null : { ...answer(), open: true });
    tryText();
  }

  function onkeydown(event) {
    if (event.isComposing) return;
    if (completion?.onkeydown(event)) return event.preventDefault();
    if (event.key === "Escape") onCancel();
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      if (!event.repeat) onSubmit(answer());
    }
  }

  function startAgain() {
    field.value = choice === "edit" ? card.draft : start;
    field.focus();
    oninput();
  }

  const prompt = PROMPTS[choice === "question" && card.role !== "check" ? "statement" : choice];
  const field = h("textarea", {
    "aria-label": prompt,
    rows: 3,
    spellcheck: `${choice === "question"}`,
    oninput,
    onkeydown,
  });
  const completion = choice === "edit" ? completionFor(field) : null;
  const typed = unfinished.get(card.at);
  field.value = typed?.choice === choice ? typed.text : start;
  if (field.value !== card.code) tryText();
  const top = h(
    "div.cluster.spread",
    h("span.eyebrow", prompt),
    button(".link", "Start again from the draft", startAgain),
  );
  const element = h("div.editor.stack.tight", top, completion?.element, field, status, completion && helpFor(card));
  return { element, field, submit: () => onSubmit(answer()) };
}
