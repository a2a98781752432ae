// Runs job modules for rcf, one request at a time. Requests are JSON lines on a descriptor.
// Handlers print to the same pipe as replies go to, so each line of a reply starts with a
// random mark. The lines are short enough to be written whole; an empty one ends the reply.
const { AsyncLocalStorage } = require('node:async_hooks');
const { spawnSync } = require('node:child_process');
const { Socket } = require('node:net');
const { createInterface } = require('node:readline');
const { pathToFileURL } = require('node:url');
const { inspect } = require('node:util');

const mark = process.argv.pop();
const fd = Number(process.argv.pop());
const write = process.stdout.write.bind(process.stdout);
const exit = process.exit.bind(process);
process.title = 'rcf-job-host';
process.execArgv = []; // or a handler's fork() would run this script

function send(message, then) {
  const text = JSON.stringify(message, (_, value) => (typeof value === 'string' ? Buffer.from(value).toString() : value));
  for (const piece of text.match(/.{1,100}/gsu)) write(`\n${mark}${piece}\n`);
  write(`\n${mark}\n`, then);
}

async function load(path) {
  const exported = await import(pathToFileURL(path));
  const isDefault = typeof exported.default === 'object' && exported.default !== null && !('handler' in exported);
  return { isDefault, job: isDefault ? exported.default : exported };
}

async function describe({ path, keys }) {
  const { isDefault, job } = await load(path);
  const fields = {};
  for (const key of keys) fields[key] = job[key] ?? undefined;
  // A validator of another kind, such as zod's, is left to the handler.
  if (Object.getPrototypeOf(job.inputSchema ?? 0) !== Object.prototype || '~standard' in job.inputSchema) delete fields.inputSchema;
  const others = Object.keys(job).filter((key) => !keys.includes(key) && key !== 'handler' && (isDefault || typeof job[key] !== 'function'));
  return { fields: JSON.parse(JSON.stringify(fields)), others, isDefault, hasHandler: typeof job.handler === 'function' };
}

// Finds where in a module its import failed. Node leaves that out of a syntax error, but --check has it.
function placeFailure(path, thrown) {
  if (thrown instanceof SyntaxError) {
    const [place, , caret] = spawnSync(process.execPath, ['--check', path], { encoding: 'utf8' }).stderr.split(/\r?\n/);
    if (caret?.includes('^')) return { line: Number(/:(\d+)$/.exec(place)?.[1] ?? 0), column: caret.indexOf('^') + 1 };
  }
  const [, line = 0, column = 0] = /^:(\d+):(\d+)/.exec(String(thrown?.stack).split(pathToFileURL(path).href)[1]) ?? [];
  return { line: Number(line), column: Number(column) };
}

let running; // aborts the current attempt
const receipts = [];

// What a handler changes here would reach the next attempt, which may be another tenant's.
function processState() {
  try {
    return JSON.stringify([process.cwd(), process.env]);
  } catch {
    return 'the folder is gone';
  }
}
let isChanged = false;

async function run({ path, input, attempt }) {
  const controller = (running = new AbortController());
  let spending = Promise.resolve();
  const context = {
    ...attempt,
    signal: controller.signal,
    permanent: (code, message = code) => Object.assign(new Error(message), { permanent: true, code }),
    spend(amount) {
      if (!Number.isSafeInteger(amount) || amount < 0) throw new RangeError('spend takes a whole number, 0 or more');
      if (running !== controller) throw new Error('spend was called after its attempt had ended');
      const recorded = spending.then(() => new Promise((resolve, reject) => {
        receipts.push(({ error }) => (error ? reject(new Error(error)) : resolve()));
        send({ spend: amount });
      }));
      spending = recorded.catch(() => {});
      return recorded;
    },
  };
  let before;
  try {
    const { job } = await load(path);
    before = processState();
    await job.handler(input, context);
  } finally {
    if (controller.signal.aborted) exit(1);
    isChanged = before !== processState();
    running = undefined;
    await spending; // even if the handler did not
  }
}

function failure(thrown) {
  const frames = /^ +at .*\bfile:\/\/.*$/gm;
  const text = thrown instanceof Error ? [String(thrown), ...(String(thrown.stack).match(frames) ?? [])].join('\n') : inspect(thrown);
  return { text: text.slice(0, 4000), permanentCode: thrown?.permanent === true ? String(thrown.code ?? 'permanent_error') : undefined };
}

// Timers and promises can outlive the request that made them. This tells whose they are.
const owner = new AsyncLocalStorage();
let current;

async function serve(request) {
  current = request;
  try {
    const description = await (request.keys ? describe(request) : run(request));
    send({ done: true, isLast: isChanged, description });
  } catch (thrown) {
    send({ done: true, isLast: isChanged, failure: { ...failure(thrown), ...(request.keys && placeFailure(request.path, thrown)) } });
  }
  current = undefined;
}

// systemd signals every process of a service. rcf decides when an attempt is interrupted.
for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => {});

// Node would print the error's text, which may quote the input. An error that an earlier attempt
// left behind must not fail this one.
process.on('uncaughtException', (thrown) => {
  const from = owner.getStore();
  if (current && (from === current || current.keys)) send({ done: true, isLast: true, failure: { ...failure(thrown), isUncaught: true } }, () => exit(1));
  else send({ isStray: true, source: from?.source, failure: failure(thrown) });
});

process.exit = (code) => {
  if ((owner.getStore() ?? current) !== current) throw new Error('process.exit was called after its attempt had ended');
  exit(code);
};

createInterface({ input: fd ? new Socket({ fd, writable: false }) : process.stdin })
  .on('line', (line) => {
    const request = JSON.parse(line);
    if (request.path) owner.run(request, serve, request);
    else if (!request.stop) receipts.shift()(request);
    else if (running) running.abort();
    else exit(0);
  })
  .on('close', () => exit(0));
