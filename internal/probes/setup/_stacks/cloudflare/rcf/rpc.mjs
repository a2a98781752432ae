// rcf's subject protocol: JSON-RPC 2.0, one message a line, on stdin and stdout. Nothing here needs changing.
import { createInterface } from 'node:readline';

// Only messages may reach stdout, so whatever the application prints goes to stderr.
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

const answers = new Map();
let lastId = 0;

function send(message) {
  write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
}

export function notify(method, params) {
  send({ method, params });
}

export function ask(method, params) {
  return new Promise((resolve) => {
    answers.set(++lastId, resolve);
    send({ id: lastId, method, params });
  });
}

// Answers requests from methods until stdin closes, then calls stop and exits.
export async function serve(methods, stop) {
  async function answer({ id, method, params }) {
    if (!Object.hasOwn(methods, method)) return send({ id, error: { code: -32601, message: 'no such method' } });
    try {
      send({ id, result: (await methods[method](params)) ?? null });
    } catch (error) {
      console.error(error);
      send({ id, error: { code: -32000, message: String(error) } });
    }
  }

  for await (const line of createInterface({ input: process.stdin })) {
    const message = JSON.parse(line);
    if (!message.method) answers.get(message.id)(message.result);
    // Not awaited: settle waits for handlers, which wait for this loop.
    else if ('id' in message) answer(message);
  }
  await stop();
  process.exit(0);
}
