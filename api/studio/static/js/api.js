// Every request names the page's workspace, and none outlives it.

const workspace = new AbortController();

export class Refusal extends Error {
  constructor(code, message, retryable = false) {
    super(message);
    Object.assign(this, { code, retryable });
  }
}

export const worded = (message) => Object.assign(new Refusal("worded", message), { isWorded: true });

export const leaveWorkspace = () => workspace.abort();
export const wasDropped = (error) => error.name === "AbortError";

// `read` takes the body out of the response.
export async function request(method, url, { body, signal, headers, read }) {
  const either = signal ? AbortSignal.any([signal, workspace.signal]) : workspace.signal;
  try {
    const response = await fetch(url, {
      method,
      signal: either,
      cache: "no-store",
      body: body && JSON.stringify(body),
      headers: {
        "Stilltrue-Workspace": document.body.dataset.workspace,
        ...(body && { "Content-Type": "application/json" }),
        ...headers,
      },
    });
    if (!response.ok) {
      const problem = await response.json();
      throw new Refusal(problem.code, problem.detail, problem.retryable);
    }
    const result = response.status === 204 ? null : await read(response);
    either.throwIfAborted();
    return result;
  } catch (error) {
    throw error instanceof Refusal || wasDropped(error) ? error : new Refusal("unreachable", error.message, true);
  }
}

export const api = (method, path, body, options) =>
  request(method, `/v1${path}`, { body, ...options, read: (response) => response.json() });

// The server has escaped whatever a note or a repository wrote.
export async function html(url, { method = "GET", ...options } = {}) {
  const text = await request(method, url, { ...options, read: (response) => response.text() });
  return new DOMParser().parseFromString(text, "text/html");
}

// Gives signals, each of which is aborted when the next is taken: only the latest request is ever answered.
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

export async function readText(file) {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await file.arrayBuffer());
  } catch {
    throw new Refusal("unreadable_file", file.name);
  }
}
