// What the charts have in common. Chart.js is the global `Chart`.

const style = getComputedStyle(document.body);
export const theme = (name) => style.getPropertyValue(`--${name}`).trim();

export const palette = theme("lines").split(" ");
const places = new Map();

// A name keeps its colour, in every chart, for as long as the page is open.
export function colourOf(name) {
  if (!places.has(name)) places.set(name, places.size);
  return palette[places.get(name) % palette.length];
}

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = theme("faint");
Chart.defaults.borderColor = theme("rule");
Chart.defaults.font.family = style.fontFamily;
Chart.defaults.plugins.legend.position = "bottom";
Object.assign(Chart.defaults.plugins.legend.labels, { boxWidth: 12, boxHeight: 1, padding: 10 });
Object.assign(Chart.defaults.scale.grid, { drawBorder: false, drawTicks: false });
Object.assign(Chart.defaults.scale.ticks, { padding: 6, maxRotation: 0 });

export const line = (label, data, colour) => ({
  label,
  data,
  borderColor: colour,
  backgroundColor: colour,
});

// A logarithmic axis from one of `multiples` times a power of ten to another, with those as ticks.
export function logarithmicAxis(format, multiples) {
  const marks = Array.from({ length: 20 }, (_, i) => multiples.map((m) => m * 10 ** (i - 7))).flat();
  return {
    type: "logarithmic",
    bounds: "data",
    ticks: { callback: format },
    afterDataLimits(axis) {
      axis.min = marks.findLast((mark) => mark < axis.min) ?? axis.min;
      axis.max = marks.find((mark) => mark > axis.max) ?? axis.max;
    },
    afterBuildTicks(axis) {
      const inside = marks.filter((mark) => mark >= axis.min && mark <= axis.max);
      axis.ticks = inside.map((value) => ({ value }));
    },
  };
}

// With no datasets the panel's own message shows. Lines that the reader has hidden stay hidden.
export function show(chart, datasets) {
  const old = new Map(chart.data.datasets.map((dataset) => [dataset.label, dataset]));
  chart.data.datasets = datasets.map((fresh) => Object.assign(old.get(fresh.label) ?? {}, fresh));
  chart.canvas.parentElement.classList.toggle("filled", datasets.length > 0);
  chart.update();
}
