// The overview's counts for each rule and check, and what the chosen ones say.
import { codeOf, methodTag, quoteOf } from "shared/check.js";
import { button, counted, h, number, prose } from "shared/dom.js";
import { VERDICTS, verdictBar } from "shared/verdict.js";
import { WHOLE, chosenIn, countsOf, decidedIn, run } from "./data.js";
import { filterOn, overviewLink } from "./route.js";

/** Each rule, as `{rule, check: null}`, followed by its checks if it has several. */
export const LINES = run.rules.flatMap(({ checks }, rule) => [
  { rule, check: null },
  ...(checks.length > 1 ? checks.map((_, check) => ({ rule, check })) : []),
]);

const occurs = (verdict) => LINES.some(({ rule, check }) => countsOf(rule, check)[verdict]);

/** A rule with one check has one line, which shows that check's cases. */
const onlyCheck = (rule, check) => check ?? (run.rules[rule].checks.length === 1 ? 0 : null);

/** The usual four, and the other two where they occur. */
export const SHOWN_VERDICTS = Object.keys(VERDICTS).filter(
  (verdict) => !["partly", "skipped"].includes(verdict) || countsOf()[verdict] || occurs(verdict),
);

export const lineName = ({ rule, check }) =>
  check == null ? run.rules[rule].name : prose(run.rules[rule].checks[check].quote);

/** Such as "3 of 17 commits". */
export function casesOf(rule, check, { broken = 0, cases } = countsOf(rule, check)) {
  if (!cases) return broken && counted(broken, "time"); // A ban has no cases but its violations.
  return `${number(broken)} of ${number(cases)} ${run.rules[rule].checks[check].cases || "cases"}`;
}

function caveatOf(rule, check) {
  const { checks } = run.rules[rule];
  const counts = countsOf(rule, check);
  const skipped = checks.filter((_, at) => countsOf(rule, at).skipped).length;
  if (onlyCheck(rule, check) == null && skipped) return `${skipped} of ${checks.length} checks skipped`;
  return !decidedIn(counts) && !counts.error && !counts.skipped && "never applied";
}

function lineRow({ rule, check }, chosen) {
  const isChosen = rule === chosen.rule && check === chosen.check;
  const sole = onlyCheck(rule, check);
  const counts = countsOf(rule, check);
  const asks = sole == null ? run.rules[rule].asks : run.rules[rule].checks[sole].semantic;
  const caveat = caveatOf(rule, check);
  const cell = (verdict) => {
    const link = {
      href: overviewLink({ ...filterOn(rule, check), verdict }),
      title: `Show these: ${VERDICTS[verdict].word}`,
    };
    return h(`td.count.is-${verdict}`, counts[verdict] ? h("a", link, number(counts[verdict])) : h("span.zero", "0"));
  };
  return h(
    check == null ? "tr.of-rule" : "tr.of-check",
    { "aria-current": isChosen || null },
    h("td.ordinal", check == null && number(rule + 1)),
    h(
      "th",
      { scope: "row" },
      h("a", { href: overviewLink(isChosen ? {} : filterOn(rule, check)) }, lineName({ rule, check })),
      asks && h("span.tag.model", "◇ model"),
      caveat && h("span.tag.failed", caveat),
    ),
    h("td.cases", sole != null && casesOf(rule, sole)),
    h("td.share", verdictBar(counts)),
    SHOWN_VERDICTS.map(cell),
  );
}

/** A check that held wherever it applied adds little to its rule's line, so it is listed only on request. */
function isQuiet({ rule, check }) {
  const counts = countsOf(rule, check);
  return check != null && !counts.false && !counts.error && !counts.skipped;
}

let showsQuiet = false;

export function rulesTable(route) {
  const chosen = chosenIn(route);
  const lines = LINES.filter((line) => showsQuiet || line.rule === chosen.rule || !isQuiet(line));
  const toggle = () => {
    showsQuiet = !showsQuiet;
    table.replaceWith(rulesTable(route));
    document.querySelector(".rules .link").focus();
  };
  const unbroken = counted(LINES.filter(isQuiet).length, "unbroken check");
  const more = LINES.some(isQuiet) && button(".link", `${showsQuiet ? "Hide" : "Show"} ${unbroken}`, toggle);
  const heading = (verdict) => {
    const { sign, word } = VERDICTS[verdict];
    return h(
      `th.count.is-${verdict}`,
      { title: word },
      h("span", { "aria-hidden": true }, `${sign} `),
      word.split(" ")[0],
    );
  };
  const hasCases = run.totals.checks.flat().some((counts) => counts.cases || counts.broken);
  const header = [
    h("th", { colspan: 2 }, h("div.cluster", h("h2", "Rules"), more)),
    h("th.cases", hasCases && "broken cases"),
    h("td.share"),
  ];
  const table = h(
    "table.rules",
    { "--verdicts": SHOWN_VERDICTS.length },
    h("thead", h("tr", header, SHOWN_VERDICTS.map(heading))),
    h(
      "tbody",
      lines.map((line) => lineRow(line, chosen)),
    ),
  );
  return table;
}

export function triggersOf(rule) {
  return ["when", "unless"].map((word) => rule[word] && h("p.muted", h("strong", `${word} `), prose(rule[word])));
}

/** What the rule or the check that is filtered on says. */
export function meaningOf(route) {
  const { rule, check } = chosenIn(route);
  if (rule === WHOLE) return null;
  const { name, checks } = run.rules[rule];
  const meaning = ({ quote, plain, code, semantic }) =>
    h("div.stack.tight", quoteOf(quote), h("p.muted", prose(plain), " ", methodTag(semantic)), codeOf(code));
  const shown = check == null ? checks : [checks[check]];
  return h("div.checks.stack", h("div", h("h3", name), triggersOf(run.rules[rule])), shown.map(meaning));
}
