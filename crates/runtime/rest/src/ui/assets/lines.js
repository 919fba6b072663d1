// Draws a connector and its tasks. Elements last from one drawing to the next, so that focus and selected text do too.

import { toggleDetails } from "./details.js";
import { clock, copy, duration, figure, find, write, writeOrHide } from "./text.js";

const CHART_HEIGHT = 20;

export function newSection(name) {
  const section = copy("#connector");
  const line = copy("#line");
  find("span.name", line).remove();
  section.prepend(line);
  section.dataset.name = name;
  const toggle = find(".name", line);
  toggle.ariaExpanded = false;
  toggle.onclick = () => (toggle.ariaExpanded = toggleDetails(section));
  return section;
}

function newTaskLine() {
  const line = copy("#line");
  find("button.name", line).remove();
  return line;
}

// `now` is the worker's time. `act` is called with a button, its action and the action's subject.
export function drawSection(section, connector, now, act) {
  const list = find(".tasks", section);
  section.dataset.type = connector.type;
  drawLine(section.firstElementChild, connector, now, act);
  while (list.children.length > connector.tasks.length) list.lastChild.remove();
  connector.tasks.forEach((task, index) => drawLine(list.children[index] ?? list.appendChild(newTaskLine()), task, now, act));
}

function drawLine(element, line, now, act) {
  element.className = `line ${line.tone}`;
  write(find(".state", element), line.label);
  write(find(".name", element), line.name);
  write(find(".detail", element), line.detail);
  drawChart(find(".rate", element), line.rates, "–");
  drawChart(find(".lag", element), line.lags, "unknown");
  find(".lag", element).classList.toggle("absent", line.type === "source");
  write(find(".unwritten", element), line.unwritten ? duration(line.unwritten) : "–");
  find(".problem", element).hidden = !line.trace;
  write(find(".trace", element), line.trace ?? "");
  const since = line.trace && line.since ? `Since ${clock(line.since)} (${duration((now - line.since) / 1000)})` : null;
  writeOrHide(find(".since", element), since);
  for (const button of find(".actions", element).children) {
    const action = line.actions[button.name];
    button.hidden = !action;
    // A disabled button would lose the focus.
    button.ariaDisabled = Boolean(action?.needless);
    button.ariaLabel = `${button.textContent} ${line.subject}`;
    button.onclick = () => act(button, action, line.subject);
  }
}

// The curve has a hole wherever a value is unknown.
function drawChart(chart, values, otherwise) {
  const most = Math.max(...values);
  let curve = "";
  let area = "";
  values.forEach((value, x) => {
    if (value === null) return;
    const point = `${x},${(CHART_HEIGHT * (1 - value / (most || 1))).toFixed(1)}`;
    const isFirst = (values[x - 1] ?? null) === null;
    const isLast = (values[x + 1] ?? null) === null;
    curve += isFirst ? `M${point}h0` : `L${point}`;
    area += `${isFirst ? `M${x},${CHART_HEIGHT}` : ""}L${point}${isLast ? `V${CHART_HEIGHT}Z` : ""}`;
  });
  find(".curve", chart).setAttribute("d", curve);
  find(".area", chart).setAttribute("d", area);
  write(find("span", chart), figure(values.at(-1), otherwise));
  chart.title = curve ? `At most ${figure(most)}` : "";
  chart.classList.toggle("flat", most === 0);
}
