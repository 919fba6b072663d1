// Turns /ui/overview into the lines of the page. A figure that is not known is null, and never 0.

import { connectorPath } from "./api.js";
import { count } from "./text.js";

// The worst first, which is also the order of the page.
export const TONES = ["failed", "waiting", "running", "resting"];
export const byTone = (a, b) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone);
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function condition({ state, trace, worker, isWaiting, isStopping }, target, overview) {
  if (overview.outageSeconds !== null && worker !== overview.worker) return { tone: "waiting", label: "Unknown" };
  if (state === "FAILED") return { tone: "failed", label: "Failed" };
  if (state === "PAUSED") return { tone: "resting", label: "Paused" };
  if (state === "STOPPED") return { tone: "resting", label: "Stopped" };
  if (isStopping || (state === "RUNNING" && target === "STOPPED")) return { tone: "waiting", label: "Stopping" };
  if (state === "RESTARTING") return { tone: "waiting", label: "Restarting" };
  if (state !== "RUNNING") return { tone: "waiting", label: "Unassigned" };
  // A task that runs and has a trace is waiting for a service, or warns of a gap or of possible repeats.
  if (trace) return { tone: "waiting", label: isWaiting ? "Waiting" : "Warning" };
  return { tone: "running", label: target === "PAUSED" ? "Pausing" : "Running" };
}

// The sum of the tasks that have reported, for each interval.
function totalRates(tasks, length) {
  return Array.from({ length }, (_, index) => {
    const known = tasks.map((task) => task.rates[index]).filter((rate) => rate !== null);
    return known.length ? sum(known) : null;
  });
}

function describeTask(task, connector, overview) {
  const path = `${connectorPath(connector.name)}/tasks/${task.id}/restart`;
  return {
    ...task,
    ...condition(task, connector.target, overview),
    type: connector.type,
    name: `Task ${task.id}`,
    subject: `task ${task.id} of ${connector.name}`,
    detail: task.worker,
    trace: task.trace === connector.trace ? null : task.trace,
    actions: { restart: { method: "POST", path } },
  };
}

// An action with a `needless` state is not sent. It keeps its button, so that no other one slides under the pointer.
function connectorActions({ name, target }) {
  const path = connectorPath(name);
  const state = target.toLowerCase();
  return {
    pause: { method: "PUT", path: `${path}/pause`, needless: target !== "RUNNING" && `is already ${state}` },
    resume: { method: "PUT", path: `${path}/resume`, needless: target === "RUNNING" && "is not paused" },
    restart: { method: "POST", path: `${path}/restart?includeTasks=true`, needless: target === "STOPPED" && "is stopped" },
  };
}

// A connector is as well as its worst part. An only task shares its line.
export function describe(connector, overview) {
  const tasks = connector.tasks.map((task) => describeTask(task, connector, overview));
  const only = tasks.length === 1 ? tasks[0] : undefined;
  const active = tasks.filter(({ tone }) => tone !== "resting");
  const [{ tone, label }] = [...active, condition(connector, connector.target, overview)].sort(byTone);
  const { trace, since } = connector.trace || !only ? connector : only;
  const place = only ? only.worker : count(tasks.length, "task");
  return {
    tone,
    label,
    trace,
    since,
    type: connector.type,
    name: connector.name,
    subject: connector.name,
    detail: [connector.class?.replace(/Connector$/, ""), place].filter(Boolean).join(" · "),
    rates: totalRates(tasks, connector.lags.length),
    lags: connector.lags,
    unwritten: Math.max(0, ...tasks.map((task) => task.unwritten)),
    actions: connectorActions(connector),
    tasks: only ? [] : tasks,
  };
}

// What stays on the page of a connector that was deleted while the rows were held.
export function deleted(connector) {
  const gone = { needless: "has been deleted" };
  const blank = connector.lags.map(() => null);
  const erase = (line) => ({
    ...line,
    tone: "resting",
    label: "Deleted",
    trace: null,
    rates: blank,
    lags: blank,
    unwritten: 0,
    actions: Object.fromEntries(Object.keys(line.actions).map((name) => [name, gone])),
  });
  return { ...erase(connector), tasks: connector.tasks.map(erase) };
}

// Each word must be a part of the name, or the start of a state that the connector or one of its tasks shows.
export function matches(connector, filter) {
  const states = [connector, ...connector.tasks].map(({ label }) => label.toLowerCase());
  const fits = (word) => connector.name.toLowerCase().includes(word) || states.some((state) => state.startsWith(word));
  return filter.toLowerCase().split(/\s+/).every(fits);
}
