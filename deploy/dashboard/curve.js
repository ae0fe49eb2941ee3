// The main picture: images a second against batch size, and the load of the moment.

import { colourOf, line, logarithmicAxis, show, theme } from "./charts.js";
import { count, route, whole } from "./format.js";
import { instant } from "./prometheus.js";

const RING_RADIUS = 9;

// A dashed line from a ring to its curve. Its length is the headroom.
function drawTether(ctx, centre, curve) {
  const above = curve?.dataset.interpolate({ x: centre.x }, "x");
  if (!above?.y) return;
  ctx.lineWidth = 1.5;
  ctx.setLineDash([2, 4]);
  ctx.beginPath();
  ctx.moveTo(centre.x, centre.y + Math.sign(above.y - centre.y) * RING_RADIUS);
  ctx.lineTo(centre.x, above.y);
  ctx.stroke();
  ctx.setLineDash([]);
}

function drawLabel(ctx, centre, text) {
  const onTheRight = centre.x > ctx.canvas.clientWidth / 2;
  const place = [centre.x + (onTheRight ? -1 : 1) * (RING_RADIUS + 7), centre.y + 4];
  ctx.font = `600 12px ${Chart.defaults.font.family}`;
  ctx.textAlign = onTheRight ? "right" : "left";
  ctx.lineWidth = 4;
  ctx.strokeStyle = theme("card");
  ctx.strokeText(text, ...place);
  ctx.fillText(text, ...place);
}

const ringNotes = {
  id: "ringNotes",
  afterDatasetsDraw(chart) {
    const shown = chart.getSortedVisibleDatasetMetas();
    for (const { index, data } of shown) {
      const { ringOf, borderColor, data: values } = chart.data.datasets[index];
      if (!ringOf) continue;
      const curve = shown.find(({ label }) => label === ringOf);
      chart.ctx.save();
      chart.ctx.strokeStyle = chart.ctx.fillStyle = borderColor;
      drawTether(chart.ctx, data[0], curve);
      drawLabel(chart.ctx, data[0], `now ${count(values[0].y)}/s`);
      chart.ctx.restore();
    }
  },
};

const sizeAxis = {
  type: "logarithmic",
  bounds: "data",
  title: { display: true, text: "Images in a batch" },
  ticks: { callback: whole },
  afterDataLimits(axis) {
    axis.min = 0.85;
    axis.max = 1.15 * Math.max(axis.max, 512);
  },
  afterBuildTicks(axis) {
    const length = Math.floor(Math.log2(axis.max)) + 1;
    axis.ticks = Array.from({ length }, (_, power) => ({ value: 2 ** power }));
  },
};

const rateAxis = {
  ...logarithmicAxis(count, [1, 2, 5]),
  title: { display: true, text: "Images a second" },
};

const describe = ({ dataset, raw }) =>
  `${dataset.label}: ${count(raw.y)} images/s in batches of ${whole(Math.round(raw.x))}`;

const chart = new Chart("curve", {
  type: "scatter",
  plugins: [ringNotes],
  options: {
    showLine: true,
    elements: { line: { borderWidth: 2.5, cubicInterpolationMode: "monotone" } },
    interaction: { mode: "nearest", intersect: false },
    scales: { x: sizeAxis, y: rateAxis },
    plugins: {
      legend: { labels: { filter: (item, data) => !data.datasets[item.datasetIndex].ringOf } },
      tooltip: { callbacks: { label: describe } },
    },
  },
});

function curves(rates) {
  return [...new Set(rates.map(route))].sort().map((name) => {
    const points = rates
      .filter((rate) => route(rate) === name)
      .map(({ size, value }) => ({ x: Number(size), y: value }))
      .sort((a, b) => a.x - b.x);
    return line(name, points, colourOf(name));
  });
}

function ring(served, batch) {
  const name = route(served);
  return {
    ...line(`${name}, now`, [{ x: batch.value, y: served.value }], colourOf(name)),
    ringOf: name,
    backgroundColor: `${colourOf(name)}30`,
    pointRadius: RING_RADIUS,
    pointHoverRadius: RING_RADIUS,
    pointBorderWidth: 2.5,
    order: -1,
  };
}

export async function refreshCurve(span) {
  const recent = (name) => `rate(${name}[10s])`;
  const total = (name) => `sum by (model, engine) (${recent(name)})`;
  const [rates, served, batches] = await Promise.all(
    [
      `last_over_time(model_engine_size:inkling_launch_images_per_second:ratio5m[${span.seconds}s])`,
      `avg by (model, engine) (${recent("inkling_images_total")} > 0)`,
      `${total("inkling_batch_size_sum")} / ${total("inkling_batch_size_count")}`,
    ].map((query) => instant(query, span)),
  );
  const rings = served.flatMap((load) =>
    batches.filter((batch) => route(batch) === route(load)).map((batch) => ring(load, batch)),
  );
  show(chart, [...curves(rates), ...rings]);
}
