// Requests to the worker, whose failures are told in plain words.

const TIMEOUT_MILLIS = 10000;

// No reply has come. After a timeout, the worker may still carry the request out.
export class NoAnswer extends Error {
  constructor(isTimeout) {
    super("the worker does not answer");
    this.isTimeout = isTimeout;
  }
}

export const connectorPath = (name) => `/connectors/${encodeURIComponent(name)}`;

// The reply's JSON, or null if it has none.
export async function call(method, path, timeout = TIMEOUT_MILLIS) {
  let response;
  let text;
  try {
    // A relative URL would take on a password in the page's own, which fetch refuses.
    response = await fetch(location.origin + path, { method, signal: AbortSignal.timeout(timeout) });
    text = await response.text();
  } catch (error) {
    throw new NoAnswer(error.name === "TimeoutError");
  }
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (response.ok && (isJson || !text)) return isJson ? JSON.parse(text) : null;
  throw new Error(isJson ? JSON.parse(text).message : `a proxy answers in the worker's place, with HTTP ${response.status}`);
}

// Runs `work` again and again, with a rest after each time.
export async function repeat(work, restMillis) {
  for (;;) {
    await work().catch(reportError);
    await new Promise((resolve) => setTimeout(resolve, restMillis));
  }
}
