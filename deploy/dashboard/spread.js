// Which batch sizes carry the images.

import { show, theme } from "./charts.js";
import { percent, whole } from "./format.js";
import { instant } from "./prometheus.js";

const IMAGES = "model_engine_size:inkling_batch_images:increase5m";

const chart = new Chart("spread", {
  type: "bar",
  options: {
    scales: {
      x: { grid: { display: false }, ticks: { autoSkipPadding: 10 } },
      y: { ticks: { callback: percent, maxTicksLimit: 5 } },
    },
    plugins: {
      legend: { display: false },
      tooltip: {
        callbacks: {
          title: ([item]) => `Batches of up to ${item.label}`,
          label: ({ raw }) => `${percent(raw)} of the images`,
        },
      },
    },
  },
});

export async function refreshSpread(span) {
  const found = await instant(`(sum by (size) (${IMAGES}) > 0) / scalar(sum(${IMAGES}))`, span);
  const shares = new Map(found.map(({ size, value }) => [Number(size), value]));
  const length = Math.log2(Math.max(8, ...shares.keys())) + 1;
  const sizes = Array.from({ length }, (_, power) => 2 ** power);
  chart.data.labels = sizes.map(whole);
  const bars = {
    label: "Share",
    data: sizes.map((size) => shares.get(size) ?? 0),
    backgroundColor: `${theme("faint")}b0`,
    borderRadius: 3,
  };
  show(chart, shares.size > 0 ? [bars] : []);
}
