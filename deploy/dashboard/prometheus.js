// The API of the Prometheus that serves this page.

const PATIENCE_MS = 10_000;

async function ask(path, parameters) {
  const reply = await fetch(`../api/v1/${path}?${new URLSearchParams(parameters)}`, {
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const body = await reply.json().catch(() => ({ error: `HTTP status ${reply.status}` }));
  if (body.status !== "success") throw new Error(body.error);
  return body.data;
}

// Prometheus writes numbers as text, "NaN" and "+Inf" among them.
const numberOrNull = (text) => (Number.isFinite(Number(text)) ? Number(text) : null);

// The `seconds` up to now. The clock is that of Prometheus, which need not agree with the browser's.
export async function lastSeconds(seconds) {
  const [now] = (await ask("query", { query: "time()" })).result;
  const step = seconds / 150;
  const end = Math.floor(now / step) * step; // Or the lines would jitter at each refresh.
  return { now, start: end - seconds, end, step, seconds, window: Math.max(10, 2 * step) };
}

// One object a series: its labels, and `value`.
export async function instant(query, span) {
  const { result } = await ask("query", { query, time: span.now });
  return result
    .map(({ metric, value }) => ({ ...metric, value: numberOrNull(value[1]) }))
    .filter(({ value }) => value !== null);
}

// One object a series: its labels, and `points`, one for each step, with null in the gaps.
export async function history(query, { start, end, step }) {
  const { result } = await ask("query_range", { query, start, end, step });
  const times = Array.from({ length: (end - start) / step + 1 }, (_, i) => start + i * step);
  return result.map(({ metric, values }) => {
    const known = new Map(values);
    return { ...metric, points: times.map((x) => ({ x, y: numberOrNull(known.get(x)) })) };
  });
}

export async function firingAlerts() {
  return (await ask("alerts", {})).alerts.filter(({ state }) => state === "firing");
}
