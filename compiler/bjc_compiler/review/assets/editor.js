import { codeOf } from "shared/check.js";
import { h } from "shared/dom.js";
import { request, state } from "./session.js";

const PROMPTS = {
  edit: "Edit it in the judge language",
  question: "Ask a model, so that yes means the agent behaved",
  statement: "Say what a model should look for in the run",
};

const FORMS = `each B preceded by A [since C] [within N steps]
each A followed by B [before C] [within N steps]
each A has (conditions)
require A [after X] [before Y]
never A [after X] [before Y]
count A [distinct field] <= N [after X] [before Y]
sum field of A <= N [after X] [before Y]`;

const PATTERNS = `a pattern: refund(amount > 100, order exists) | user:message(@content contains "yes")`;

function reminderFor(card) {
  const names = state.actions.map((name) => [" ", h("code", name)]);
  return h(
    "details.reminder",
    h("summary", "Forms and names"),
    codeOf(card.role === "check" ? `${FORMS}\n\n${PATTERNS}` : PATTERNS),
    names.length && h("p", "In the samples:", names),
  );
}

/** A field whose text is tried as one types. It calls `onCard` with the card that valid text gives. */
export function editorFor(card, choice, { onCard, onProblem, onSubmit, onCancel }) {
  const answer = () => ({ choice, text: field.value });
  let trying = false;

  /** One request at a time, until the text that was tried is the text in the field. */
  async function oninput() {
    if (trying) return;
    trying = true;
    const tried = field.value;
    const [show, outcome] = await request("card", { at: card.at, answer: answer() }).then(
      (revised) => [onCard, revised],
      (error) => [onProblem, error],
    );
    trying = false;
    if (!field.isConnected) return;
    if (field.value === tried) show(outcome);
    else oninput();
  }

  function onkeydown(event) {
    if (event.key === "Escape") onCancel();
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      onSubmit(answer());
    }
  }

  const field = h("textarea", { rows: 3, spellcheck: `${choice === "question"}`, oninput, onkeydown });
  field.value = choice === "edit" ? card.code : card.question;
  if (choice === "question") oninput();
  const prompt = PROMPTS[choice === "question" && card.role !== "check" ? "statement" : choice];
  const label = h("label.stack.tight", h("span.eyebrow", prompt), field);
  return { element: h("div.editor.stack.tight", label, choice === "edit" && reminderFor(card)), field, answer };
}
