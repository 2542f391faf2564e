import { counted, fill, h, onKeys } from "shared/dom.js";
import { masthead } from "shared/masthead.js";
import { ROLES, itemCard, problemBox } from "./card.js";
import { OUTCOMES, STEPS, askedItems, currentStep, isOpen, keptItems, request, state } from "./session.js";
import { confirmCard, keptCard } from "./summary.js";

const SIGNS = { keep: "✓", edit: "✎", question: "?", drop: "✕" };

const progress = h("span.muted", { role: "status" });
const contents = h("nav.contents", { "aria-label": "Cards" });
const stage = h("section.card.stage");

function drawContents() {
  const link = (step, sign, text) =>
    h("a", { href: `#${step}`, "aria-current": step === currentStep() ? "step" : null }, sign, h("span", text));
  const itemLink = ({ at, choice, quote, role }) => {
    const tone = !choice ? "na" : choice === "drop" ? "false" : "true";
    const sign = h(`span.sign.is-${tone}`, { role: "img", "aria-label": OUTCOMES[choice] ?? "open" }, SIGNS[choice]);
    return link(`${at}`, sign, quote || `${ROLES[role]}…`);
  };
  const asked = askedItems();
  fill(progress, asked.length && `${asked.filter((item) => item.choice).length} of ${asked.length} answered`);
  fill(
    contents,
    state.resumed && h("p.muted", `Going on from ${counted(state.resumed, "earlier answer")}.`),
    [...Map.groupBy(asked, (item) => item.rule)].map(([rule, items]) => [h("h2", rule), items.map(itemLink)]),
    h("h2", "Finish"),
    keptItems().length && link("kept", null, `Kept from before (${keptItems().length})`),
    link("confirm", null, "Confirm the whole"),
  );
}

async function cardFor(step) {
  if (step === "kept") return keptCard();
  if (step === "confirm") return confirmCard();
  return request("card", { at: Number(step) }).then(itemCard, (error) => fill(problemBox(), error.message));
}

async function drawStep() {
  const step = currentStep();
  stage.inert = true;
  const card = await cardFor(step);
  if (step !== currentStep()) return;
  drawContents();
  fill(stage, card).inert = false;
  stage.dataset.step = step;
  contents.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  scrollTo(0, 0);
  stage.querySelector("h1")?.setAttribute("tabindex", -1);
  stage.querySelector("h1")?.focus({ preventScroll: true });
}

function pressing(key) {
  return () => stage.querySelector(`:scope:not([inert]) > .actions:not([inert]) [data-key="${key}"]`)?.click();
}

// The token has been used, so it leaves the address.
history.replaceState(null, "", `${location.pathname}#${currentStep() || STEPS.find(isOpen)}`);
document.body.append(masthead(`Review ${state.behavior}`, progress), h("main.page.review", contents, stage));
addEventListener("hashchange", drawStep);
onKeys(Object.fromEntries(["k", "e", "q", "d", "b", "Escape"].map((key) => [key, pressing(key)])));
drawStep();
