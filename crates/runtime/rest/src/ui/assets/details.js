// What a connector shows once it is opened: its last errors, its offsets and its config.

import { call, connectorPath, repeat } from "./api.js";
import { keepingPlace } from "./hold.js";
import { clock, find, writeOrHide } from "./text.js";

const REFRESH_MILLIS = 5000;
// The worker gives up on a broker before this, and then says why.
const OFFSETS_TIMEOUT_MILLIS = 30000;

const pathOf = (section) => `/ui${connectorPath(section.dataset.name)}`;

// Says whether the section is open now.
export function toggleDetails(section) {
  const details = find(".details", section);
  details.hidden = !details.hidden;
  if (!details.hidden) {
    for (const part of details.children) drawPart(part, "Loading…");
    refreshConfigAndErrors(section);
    refreshOffsets(section);
  }
  return !details.hidden;
}

// The first of the `rows` holds the headings.
function drawPart(part, remark, rows = []) {
  keepingPlace(() => {
    writeOrHide(find(".remark", part), remark);
    const table = find("table", part);
    const wanted = document.createElement("table");
    for (const [index, cells] of (rows.length > 1 ? rows : []).entries()) {
      const row = wanted.insertRow();
      for (const text of cells) row.appendChild(document.createElement(index ? "td" : "th")).textContent = text;
    }
    if (!table.isEqualNode(wanted)) table.replaceWith(wanted);
  });
}

async function refreshConfigAndErrors(section) {
  const errorsPart = find(".errors", section);
  const configPart = find(".config", section);
  try {
    const { errors, config } = await call("GET", pathOf(section));
    const rows = errors.map(({ time, task, text }) => [clock(time), task === null ? "Connector" : `Task ${task}`, text]);
    drawPart(errorsPart, rows.length ? null : "None since this worker started.", [["When", "Where", "Error"], ...rows]);
    drawPart(configPart, null, [["Key", "Value"], ...config]);
  } catch (error) {
    // What was last shown is still worth reading, and the page says that it is stale.
    for (const part of [errorsPart, configPart]) {
      if (!find("tr", part)) drawPart(part, `Unknown: ${error.message}.`);
    }
  }
}

async function refreshOffsets(section) {
  const part = find(".offsets", section);
  try {
    const offsets = await call("GET", `${pathOf(section)}/offsets`, OFFSETS_TIMEOUT_MILLIS);
    if (section.dataset.type === "source") {
      const rows = offsets.map(({ partition, offset }) => [partition, offset]);
      drawPart(part, rows.length ? null : "None is stored yet.", [["Partition", "Offset"], ...rows]);
    } else {
      const rows = offsets.map(({ topic, partition, committed, end, lag }) => {
        return [topic, partition, committed ?? "none", end ?? "unknown", lag ?? "unknown"];
      });
      const remark = rows.length ? "This lag includes what is read but not yet committed." : "None of its topics exists.";
      drawPart(part, remark, [["Topic", "Partition", "Committed", "End", "Lag"], ...rows]);
    }
  } catch (error) {
    drawPart(part, `Unknown: ${error.message}.`);
  }
}

// One request at a time, so that an absent broker cannot take all of the browser's connections.
for (const refresh of [refreshConfigAndErrors, refreshOffsets]) {
  repeat(async () => {
    if (document.hidden) return;
    for (const details of document.querySelectorAll(".details:not([hidden])")) await refresh(details.parentElement);
  }, REFRESH_MILLIS);
}
