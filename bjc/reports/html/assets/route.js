// What is on screen is in the address, so that any view or finding can be linked to.
import { run } from "./data.js";

export const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function linkTo(route) {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value != null && value !== ""))}`;
}

export const filtersOf = ({ rule, check, verdict, group, search }) => ({ rule, check, verdict, group, search });

/** The filter for a rule, or for one of its checks, from their indexes. */
export const filterOn = (rule, check) => ({ rule: run.rules[rule]?.name, check: check == null ? null : check + 1 });

export const overviewLink = (filters) => linkTo({ view: "overview", ...filters });

/** A link to a trajectory, or to one rule or clause in it. It keeps the filters, for Previous and Next. */
export function trajectoryLink(row, filters, rule, clause) {
  const place = { view: "trajectory", id: row.id, copy: row.copy || null, focus: run.rules[rule]?.name, clause };
  return linkTo({ ...place, ...filtersOf(filters) });
}

/** Changes the address without drawing the page again. */
export const noteRoute = (link) => history.replaceState(null, "", link);
