// The scripted model: one loopback server that every CLI uses as its vendor's API.
//
// A script is a list of steps, one for each request of a turn. A step, or the function that makes one from the
// request's JSON, may have:
//   text, thinking                          what the model says
//   run (+ asks), read, write, edit, tool   one tool call; `asks` makes Codex ask to leave its sandbox
//   status, error, headers                  an HTTP failure instead
//   unless                                  a model name for which the step does not fail
//   gate                                    holds the answer until the gate is opened
//   midway                                  a gate in the text, after the word "midway"
//   breaksOnce                              the stream breaks there, and the step takes these fields for the retry
//   tokens                                  what it reports as used, in place of 100 in and 20 out: see usage.ts
//   paceMs                                  the time between words
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { anthropic } from './anthropic.ts';
import { chat } from './chat.ts';
import { gemini } from './gemini.ts';
import { openai } from './openai.ts';

/** A point in a script that a test can wait for, and where the model waits for the test. */
export function gate() {
  const [reached, opened] = [Promise.withResolvers(), Promise.withResolvers()];
  const pass = () => {
    reached.resolve();
    return opened.promise;
  };
  return { reached: reached.promise, open: opened.resolve, pass };
}

/** `improvise` gives the steps for a prompt that has no script. */
export async function startModel(improvise = (_prompt) => [{ text: 'ok' }]) {
  const scripts = new Map();
  const requests = [];

  function nextStep(history) {
    const at = history.findLastIndex(
      ({ text }) =>
        text?.trim() && !/^\s*<(system-reminder|subagent_notification)>(?!.*<\/system-reminder>\s*[^<\s])/s.test(text),
    );
    const prompt = history[at]?.text ?? '';
    const known = [...scripts.keys()].filter((key) => prompt.includes(key));
    const latest = known.sort((a, b) => prompt.lastIndexOf(a) - prompt.lastIndexOf(b)).at(-1);
    const steps = scripts.get(latest) ?? improvise(prompt);
    return steps[history.slice(at).filter(({ isStep }) => isStep).length] ?? { text: 'ok' };
  }

  async function answer(request, response) {
    const reply = (status, value, headers) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
    const [asked] = request.url.split('?');
    const inPath = gemini.fieldsIn(asked);
    const api = inPath ? gemini : [anthropic, openai, chat].find(({ path }) => path === asked);
    if (!api) return reply(404, {});
    const body = { ...(await json(request)), ...inPath };
    const backgroundReply = api.backgroundReply(body);
    if (!backgroundReply)
      requests.push({ body, headers: request.headers, prompts: api.history(body).flatMap(({ text }) => text ?? []) });
    const next = backgroundReply ?? nextStep(api.history(body));
    const step = typeof next === 'function' ? next(JSON.stringify(body)) : next;
    await step.gate?.pass();
    if (step.status && !body.model.includes(step.unless)) return reply(step.status, api.error(step), step.headers);
    if (!body.stream) return reply(200, api.whole(step, body));

    response.writeHead(200, { 'content-type': 'text/event-stream', ...step.headers });
    for (const event of api.events(step, body)) {
      if (response.destroyed) return;
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
      const words = api.textIn(event);
      if (words && step.paceMs) await delay(step.paceMs);
      if (words !== 'midway ') continue;
      await step.midway?.pass();
      if (!step.breaksOnce) continue;
      Object.assign(step, step.breaksOnce, { breaksOnce: undefined });
      return response.destroy();
    }
    response.end();
  }

  const server = createServer((request, response) =>
    answer(request, response).catch((error) => response.destroy(error)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Every request of a turn, with what the user had said by then. */
    requests,
    /** The body of the last request, as JSON. */
    lastRequest: () => JSON.stringify(requests.at(-1).body),
    /** Answers a prompt that holds this text with these steps. Returns the text. */
    script(text, steps) {
      scripts.set(text, steps);
      return text;
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
