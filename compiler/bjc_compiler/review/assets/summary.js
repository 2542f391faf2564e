// The two cards that list many items: those kept from before, and the whole judge to confirm.
import { codeOf, methodTag, quoteOf } from "shared/check.js";
import { button, counted, fill, h, prose } from "shared/dom.js";
import { ROLES, action, backAction, problemBox } from "./card.js";
import { OUTCOMES, askedItems, keptItems, move, request, state } from "./session.js";

function summaryLine(item) {
  const outcome = OUTCOMES[item.choice] ?? (item.asked ? "not answered" : "as before");
  return h(
    `li.stack.tight${item.choice === "drop" ? ".dropped" : ""}`,
    h(
      "div.cluster.tags",
      h(`span.badge.is-${item.asked && !item.choice ? "error" : "na"}`, outcome),
      methodTag(item.semantic),
      h("a", { href: `#${item.at}` }, "Change"),
    ),
    item.quote ? quoteOf(item.quote) : h("p", h("strong", `${ROLES[item.role]}: `), prose(item.plain)),
    codeOf(item.code),
  );
}

function byRule(items) {
  return [...Map.groupBy(items, (item) => item.rule)].map(([rule, parts]) =>
    h(
      "section.stack.tight",
      h("h2", rule, state.dropped.includes(rule) && h("span.tag.failed", "dropped: it has no check left")),
      h("ul.lines", parts.map(summaryLine)),
    ),
  );
}

export function keptCard() {
  const introduction = h("p.muted", "These stay as they are, unless you change one.");
  return [
    h("div.sheet.stack", h("header", h("h1", "Kept from before"), introduction), byRule(keptItems())),
    h(
      "footer.actions",
      backAction(),
      action(".primary", "Keep them all", "k", () => move("on")),
    ),
  ];
}

export function confirmCard() {
  const problem = problemBox();
  const unanswered = askedItems().filter((item) => !item.choice).length;

  const end = (how, title, text) => async (click) => {
    if (click.detail > 1) return; // A double click on the last card's Keep lands here.
    try {
      await request(how);
      fill(document.querySelector("main"), h("div.card.sheet.stack.tight.ended", h("h1", title), h("p.muted", text)));
    } catch (error) {
      fill(problem, error.message).scrollIntoView({ block: "center" });
    }
  };

  const stop = end("stop", "Stopped", "Nothing was written. Run the same command to go on from your answers.");
  const confirm = end("confirm", "Confirmed", "Your terminal shows what was written. You can close this page.");
  return [
    h(
      "div.sheet.stack",
      h(
        "header",
        h("h1", "Write this judge?"),
        h("p.muted", "Nothing is written yet. It goes to ", h("code", state.path)),
      ),
      problem,
      unanswered && h("p.notice.is-error", `${counted(unanswered, "card")} with no answer will stay as drafted.`),
      state.removed.map((name) => h("p.notice.is-na", h("strong", name), " is removed: the spec no longer has it.")),
      byRule(state.items),
    ),
    h(
      "footer.actions",
      backAction(),
      button("", "Stop without writing", stop),
      button(".primary", "Write it", confirm),
    ),
  ];
}
