import { counted, fill, h, onKeys } from "shared/dom.js";
import { masthead } from "shared/masthead.js";
import { itemCard } from "./card.js";
import { problemBox } from "./controls.js";
import { OUTCOMES, ROLES, STEPS, askedItems, currentStep, isOpen, keptItems, request, state } from "./session.js";
import { confirmCard, keptCard, sentencesCard } from "./summary.js";

const SIGNS = { keep: "✓", edit: "✎", question: "?", drop: "✕" };
/** For so many milliseconds a new card takes no answer, since nobody can have read it yet. */
const GLANCE = 300;

const progress = h("span.muted", { role: "status" });
const filter = h("input", {
  type: "search",
  placeholder: "Filter",
  "aria-label": "Filter the cards",
  oninput: drawContents,
});
const links = h("div.links");
const stage = h("section.card.stage");

function contentsLink(step, sign, text) {
  return h(
    "a",
    { href: `#${step}`, title: text, "aria-current": step === currentStep() ? "step" : null },
    sign,
    h("span", text),
  );
}

function itemLinks(items) {
  return items.map(({ at, choice, quote, role, subheading }, index) => {
    const tone = !choice ? "na" : choice === "drop" ? "false" : "true";
    const sign = h(`span.sign.is-${tone}`, { role: "img", "aria-label": OUTCOMES[choice] ?? "open" }, SIGNS[choice]);
    const isNew = subheading && subheading !== items[index - 1]?.subheading;
    return [isNew && h("h3.muted", subheading), contentsLink(`${at}`, sign, quote || `${ROLES[role]}…`)];
  });
}

/** With a filter, it also finds the checks that are kept from before, and the sentences with no check. */
function drawContents() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const hasWords = ({ rule, subheading, sentence, code, choice, warnings }) => {
    const text = [rule, subheading, sentence, code, OUTCOMES[choice] ?? "open", warnings].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const asked = askedItems();
  const listed = words.length ? state.items.filter(hasWords) : asked;
  const sentences = state.sentences.filter(hasWords).length;
  fill(progress, asked.length && `${asked.filter((item) => item.choice).length} of ${asked.length} answered`);
  fill(
    links,
    state.resumed && h("p.muted", `Going on from ${counted(state.resumed, "earlier answer")}.`),
    words.length && !listed.length && h("p.muted", "No card matches."),
    [...Map.groupBy(listed, (item) => item.rule)].map(([rule, items]) => [h("h2", rule), itemLinks(items)]),
    h("h2", "Finish"),
    keptItems().length && contentsLink("kept", null, `Kept from before (${keptItems().length})`),
    sentences && contentsLink("sentences", null, `Sentences with no check (${sentences})`),
    contentsLink("confirm", null, "Confirm the whole"),
  );
}

const LIST_CARDS = { kept: keptCard, sentences: sentencesCard, confirm: confirmCard };

async function cardFor(step) {
  if (!Object.hasOwn(LIST_CARDS, step)) return itemCard(await request("card", { at: Number(step) }));
  Object.assign(state, await request("summary")); // Another tab may have answered since.
  return LIST_CARDS[step]();
}

let drawings = 0;

async function drawStep({ detail: message } = {}) {
  const [step, drawing] = [currentStep(), ++drawings];
  stage.inert = true;
  const card = await cardFor(step).catch((error) => fill(problemBox(), error.message));
  if (drawing !== drawings) return;
  drawContents();
  fill(stage, card).dataset.step = step;
  if (message) stage.querySelector("header")?.before(fill(problemBox(), message));
  // Only the list scrolls to its link: on a phone it lies under the card.
  const current = links.querySelector("[aria-current]");
  if (current) links.scrollTop = current.offsetTop - links.clientHeight / 2;
  scrollTo(0, 0);
  await new Promise((resolve) => setTimeout(resolve, GLANCE));
  if (drawing !== drawings) return;
  stage.inert = false;
  stage.querySelector("h1")?.setAttribute("tabindex", -1);
  if (document.activeElement !== filter)
    (stage.querySelector("textarea") ?? stage.querySelector("h1"))?.focus({ preventScroll: true });
}

/** A key that is held down answers one card. */
function pressing(key) {
  const selector = `:scope:not([inert]) > .actions:not([inert]) [data-key="${key}"]`;
  return (event) => event.repeat || stage.querySelector(selector)?.click();
}

// The token has been used, so it leaves the address.
history.replaceState(null, "", `${location.pathname}#${currentStep() || STEPS.find(isOpen)}`);
const contents = h("nav.contents", { "aria-label": "Cards" }, filter, links);
document.body.append(masthead(`Review ${state.behavior}`, progress), h("main.page.review", contents, stage));
addEventListener("hashchange", () => drawStep());
addEventListener("redraw", drawStep);
onKeys({
  ...Object.fromEntries(["k", "e", "q", "d", "b", "Escape"].map((key) => [key, pressing(key)])),
  "/": () => filter.focus(),
});
drawStep();
