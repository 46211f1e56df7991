// Talking to the server.

export class Fault extends Error {
  constructor(message, field = "") {
    super(message);
    this.field = field;
  }
}

export async function send(path, body, signal) {
  let response;
  try {
    const payload = body instanceof Blob ? body : JSON.stringify(body);
    response = await fetch(`api/${path}`, body === undefined ? { signal } : { method: "POST", body: payload, signal });
  } catch {
    throw new Fault("The server does not answer. Start it again with derive explore; your numbers are still here.");
  }
  if (response.ok) return response;
  const fault = await response.json().catch(() => ({ message: `The server refused this: ${response.statusText}.` }));
  throw new Fault(fault.message, fault.field);
}

export const ask = async (path, body, signal) => (await send(path, body, signal)).json();

/** A line of requests of which only the last matters. Hanging up tells the server to drop the earlier one. */
export class Latest {
  #controller = new AbortController();

  cancel() {
    this.#controller.abort();
    this.#controller = new AbortController();
  }

  async ask(path, body, then, otherwise) {
    this.cancel();
    const { signal } = this.#controller;
    const outcome = await ask(path, body, signal).then(
      (reply) => () => then(reply),
      (fault) => () => otherwise(fault),
    );
    if (!signal.aborted) outcome();
  }
}
