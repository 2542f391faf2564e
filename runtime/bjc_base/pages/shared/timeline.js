import { counted, h } from "./dom.js";
import { eventCard } from "./event.js";

const LONGEST_OPEN_SUBAGENT = 8;

/** An agent must be waiting on a call, and not be running alongside. Otherwise the two are siblings. */
function canHaveStarted(group, event) {
  return !event.simultaneous && group.items.findLast((item) => !item.items).kind === "call";
}

/** Nests each subagent's events, as `{agent, items}`, under whoever was running when it began. */
function nested(events) {
  const stack = [{ items: [] }];
  for (const event of events) {
    const depth = stack.findIndex((group) => group.agent === event.agent);
    if (depth >= 0) stack.length = depth + 1;
    else {
      while (stack.length > 1 && !canHaveStarted(stack.at(-1), event)) stack.pop();
      const group = { agent: event.agent, items: [] };
      stack.at(-1).items.push(group);
      stack.push(group);
    }
    stack.at(-1).items.push(event);
  }
  return stack[0].items;
}

const eventsIn = (item) => (item.items ? item.items.flatMap(eventsIn) : [item]);

function bySteps(items) {
  const steps = [];
  for (const item of items) {
    const last = steps.at(-1)?.at(-1);
    if (item.simultaneous && last?.at === item.at - 1) steps.at(-1).push(item);
    else steps.push([item]);
  }
  return steps;
}

const gap = (size) => size > 0 && h("p.gap", `${counted(size, "event")} left out`);

/** `marks` maps an event's position to its marks. `length` counts the events that are not listed too. */
export function timelineOf(events, marks, length = events.length) {
  let next = 0;

  function subagent(group) {
    const inside = eventsIn(group);
    const open = inside.length <= LONGEST_OPEN_SUBAGENT || inside.some((event) => marks.has(event.at));
    const summary = h("summary", "Subagent ", h("code", group.agent), h("span.muted", counted(inside.length, "event")));
    return h("details.subagent", { open }, summary, bySteps(group.items).map(step));
  }

  function step(items) {
    if (items[0].items) return subagent(items[0]);
    const before = gap(items[0].at - next);
    next = items.at(-1).at + 1;
    const cards = items.map((event) => eventCard(event, marks.get(event.at)));
    if (items.length === 1) return [before, cards];
    const noun = items.every((event) => event.kind === items[0].kind) ? items[0].kind : "event";
    return [before, h("section.parallel", h("p.eyebrow", `${counted(items.length, noun)} in parallel`), cards)];
  }

  return h("div.timeline", bySteps(nested(events)).map(step), gap(length - next));
}

/** The marks that clauses put on the events they cite. Each item is `{clause, label}`. */
export function marksOf(labelled) {
  const marks = new Map();
  for (const { clause, label } of labelled) {
    for (const { at, role } of clause.citations) {
      const text = [label, role].filter(Boolean).join(": ");
      marks.set(at, [...(marks.get(at) ?? []), { verdict: clause.verdict, text }]);
    }
  }
  return marks;
}
