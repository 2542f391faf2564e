import { h } from "shared/dom.js";
import { request } from "./session.js";

const PAUSE_MS = 120;

const PROMPTS = {
  edit: "Edit it in the judge language",
  question: "Ask a model, so that yes means the agent behaved",
  statement: "Say what a model should look for in the run",
};

/** A field whose text is tried as one types. It calls `onCard` with the card that valid text gives. */
export function editorFor(card, choice, { onCard, onProblem, onSubmit, onCancel }) {
  const answer = () => ({ choice, text: field.value });
  let timer;

  async function tryText() {
    const tried = field.value;
    const unlessStale = (show) => (outcome) => field.isConnected && field.value === tried && show(outcome);
    await request("card", { at: card.at, answer: answer() }).then(unlessStale(onCard), unlessStale(onProblem));
  }

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(tryText, PAUSE_MS);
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
  return { element: h("label.editor.stack.tight", h("span.eyebrow", prompt), field), field, answer };
}
