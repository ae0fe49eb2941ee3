const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (value) => compact.format(value).replace("K", "k");

export const whole = (value) => value.toLocaleString("en");

export const percent = (share) => `${count(100 * share)}%`;

export function duration(seconds) {
  if (seconds < 1e-3) return `${count(seconds * 1e6)} µs`;
  return seconds < 1 ? `${count(seconds * 1e3)} ms` : `${count(seconds)} s`;
}

export function clock(seconds, timeStyle = "short") {
  return new Date(seconds * 1000).toLocaleTimeString([], { timeStyle, hourCycle: "h23" });
}

// The name of a model on an engine, which is one line in every chart.
export const route = ({ model, engine }) => `${model} on ${engine}`;
