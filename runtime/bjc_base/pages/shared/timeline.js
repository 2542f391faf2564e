// A run's events in order, with parallel calls grouped and subagents nested.
import { button, counted, h } from "./dom.js";
import { ROLE_ORDER, eventCard } from "./event.js";

const LONGEST_OPEN_SUBAGENT = 8;
/** How many events are drawn on each side of a marked one, and at each click, in a long run. */
const REACH = 150;

/** The subagent, its parent, and so on up to one that the main agent started. The highest comes first. */
function lineOf(agent, subagents) {
  const line = [];
  for (; agent && !line.includes(agent); agent = subagents[agent]?.parent) line.unshift(agent);
  return line;
}

/**
 * Nests each subagent's events, as `{agent, items}`, under the agent that the log names as its parent.
 *
 * A block stays open until its parent next acts, so subagents that run side by side get one block each:
 * main, A, B, A, B, main, A gives main, [A, A], [B, B], main, [A].
 */
function nested(events, subagents) {
  const root = { items: [], open: new Map() };
  for (const event of events) {
    let block = root;
    for (const agent of lineOf(event.agent, subagents)) {
      if (!block.open.has(agent)) {
        block.open.set(agent, { agent, items: [], open: new Map() });
        block.items.push(block.open.get(agent));
      }
      block = block.open.get(agent);
    }
    block.items.push(event);
    block.open.clear();
  }
  return root.items;
}

const eventsIn = (item) => (item.items ? item.items.flatMap(eventsIn) : [item]);

/** Lists of what happened at once. A subagent's block is a list by itself. */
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

/**
 * `run` has `events`, `subagents`, and a `length` that counts the events that are not listed too. If it is
 * `unplaced`, nobody knows how many lie between those listed. `marks` maps an event's position to its marks.
 */
export function timelineOf({ events, subagents = {}, length = events.length, unplaced }, marks = new Map()) {
  const missingBefore = new Map(events.map((event, index) => [event, event.at - (events[index - 1]?.at ?? -1) - 1]));
  const isMarked = (item) => eventsIn(item).some((event) => marks.has(event.at));

  function subagent(block) {
    const count = eventsIn(block).length;
    const { description } = subagents[block.agent] ?? {};
    const name = description ? h("span", { title: block.agent }, description) : h("code", block.agent);
    const summary = h("summary", "Subagent: ", name, h("span.muted", counted(count, "event")));
    const open = count <= LONGEST_OPEN_SUBAGENT || isMarked(block);
    return h("details.subagent", { open }, summary, drawn(bySteps(block.items)));
  }

  function step(items) {
    if (items[0].items) return subagent(items[0]);
    const before = unplaced ? h("p.gap", "events may be left out here") : gap(missingBefore.get(items[0]));
    const cards = items.map((event) => eventCard(event, marks.get(event.at)));
    if (items.length === 1) return [before, cards];
    const noun = items.every((event) => event.kind === items[0].kind) ? items[0].kind : "event";
    return [before, h("section.parallel", h("p.eyebrow", `${counted(items.length, noun)} in parallel`), cards)];
  }

  /** Steps with no mark. The middle of a long stretch waits behind a button, so that a long run opens at once. */
  function stretch(steps) {
    if (steps.length <= 3 * REACH) return steps.map(step);
    const middle = steps.slice(REACH, -REACH);
    const reveal = ({ target }) => target.replaceWith(...stretch(middle).flat(Infinity).filter(Boolean));
    const label = `Show more of the ${counted(middle.flat().flatMap(eventsIn).length, "event")} here`;
    return [steps.slice(0, REACH).map(step), button(".small.reveal", label, reveal), steps.slice(-REACH).map(step)];
  }

  function drawn(steps) {
    const elements = [];
    let unmarked = [];
    for (const items of steps) {
      if (items.some(isMarked)) {
        elements.push(stretch(unmarked), step(items));
        unmarked = [];
      } else unmarked.push(items);
    }
    return [elements, stretch(unmarked)];
  }

  const after = !unplaced && gap(length - (events.at(-1)?.at ?? -1) - 1);
  return h("div.timeline", drawn(bySteps(nested(events, subagents))), after);
}

/** The marks that clauses put on the events they cite. Each item is `{clause, label}`. */
export function marksOf(labelled) {
  const marks = new Map();
  for (const { clause, label } of labelled) {
    for (const { at, role, why } of clause.citations) {
      marks.set(at, [...(marks.get(at) ?? []), { role, label, why }]);
    }
  }
  return marks;
}

/** Where to open a run: on its first violation, or else on the first event with the next most telling role. */
export function firstCited(clauses) {
  const citations = clauses.flatMap((clause) => clause.citations).sort((one, other) => one.at - other.at);
  const role = ROLE_ORDER.find((each) => citations.some((citation) => citation.role === each));
  return citations.find((citation) => citation.role === role)?.at;
}
