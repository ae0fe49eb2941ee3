// The parts that are text: readiness, alerts, and the table of models. A label is only ever text.

import { colourOf } from "./charts.js";
import { route, whole } from "./format.js";
import { firingAlerts, instant } from "./prometheus.js";

const MAX_ALERTS = 5;

function element(tag, children, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function setStatus(text, good) {
  const status = document.getElementById("status");
  if (status.textContent !== text) status.textContent = text; // Screen readers speak each change.
  status.className = good ? "good" : "bad";
}

export async function refreshStatus(span) {
  const [targets, ready, alerts] = await Promise.all([
    instant('up{job="inkling"}', span),
    instant("inkling_ready == 1", span),
    firingAlerts(),
  ]);
  if (targets.some(({ value }) => value === 1)) {
    const replicas = targets.length === 1 ? "replica" : "replicas";
    setStatus(`${ready.length} of ${targets.length} ${replicas} ready`, ready.length >= targets.length);
  } else {
    setStatus("Prometheus reaches no server", false);
  }
  const texts = alerts.map(({ annotations, labels }) => annotations.summary ?? labels.alertname);
  const shown = texts.sort().slice(0, MAX_ALERTS);
  if (texts.length > MAX_ALERTS) shown.push(`And ${texts.length - MAX_ALERTS} more.`);
  document.getElementById("alerts").replaceChildren(...shown.map((text) => element("li", [text])));
}

function modelRow(model, versions, loads, images) {
  const own = (all) => all.filter((series) => series.model === model);
  const sum = (all) => all.reduce((total, { value }) => total + value, 0);
  const files = (result) => sum(own(loads).filter((series) => series.result === result));
  const swatch = element("span", [], "swatch");
  const [first] = own(images);
  swatch.style.color = first?.value > 0 ? colourOf(route(first)) : "var(--rule)";
  return element("tr", [
    element("td", [swatch, model]),
    element("td", [own(images).map(({ engine }) => engine).join(", ")]),
    element("td", [own(versions).map(({ version }) => version).join(", ") || "not loaded"]),
    element("td", [whole(files("loaded"))]),
    element("td", [whole(files("refused"))], files("refused") > 0 ? "bad" : ""),
    element("td", [whole(sum(own(images)))]),
  ]);
}

export async function refreshModels(span) {
  const [versions, loads, images] = await Promise.all(
    [
      'count_values by (model) ("version", inkling_model_version)',
      "sum by (model, result) (inkling_model_loads_total)",
      "sort_desc(sum by (model, engine) (inkling_images_total))",
    ].map((query) => instant(query, span)),
  );
  const models = [...new Set(loads.map(({ model }) => model))].sort();
  const rows = models.map((model) => modelRow(model, versions, loads, images));
  document.getElementById("models").replaceChildren(...rows);
}
