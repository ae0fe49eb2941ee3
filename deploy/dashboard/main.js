import { refreshCurve } from "./curve.js";
import { lastSeconds } from "./prometheus.js";
import { refreshSpread } from "./spread.js";
import { refreshModels, refreshStatus, setStatus } from "./status.js";
import { refreshTimelines } from "./timelines.js";

const PAUSE_MS = 2000;
const range = document.getElementById("range");
const panels = document.querySelector("main").classList;

async function refresh() {
  try {
    const span = await lastSeconds(Number(range.value));
    await refreshCurve(span); // First, so that its lines get the first colours.
    const others = [refreshTimelines, refreshSpread, refreshModels, refreshStatus];
    await Promise.all(others.map((refreshPanel) => refreshPanel(span)));
    panels.remove("stale");
  } catch (error) {
    setStatus(`No answer from Prometheus: ${error.message}`, false);
    panels.add("stale");
  }
}

// One refresh at a time, and none while nobody is looking.
while (true) {
  if (!document.hidden) await refresh();
  await new Promise((resume) => {
    setTimeout(resume, PAUSE_MS);
    range.onchange = resume;
  });
}
