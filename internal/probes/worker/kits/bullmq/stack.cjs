// The kit for BullMQ 5 and 6: it replaces each processor, and reports what happens to each job.
'use strict';
const { once } = require('node:events');
const { unescape } = require('node:querystring');
const { noteOwner } = require('../node/closures.cjs');
const { tolerateDenials } = require('../node/guard.cjs');
const { around, ask, describe, dial, lastLoad, note, refuse, serve, settings, tell, whenLoaded } = require('../node/link.cjs');
const { standIn } = require('../node/standin.cjs');
const { STEP_MS, Watch, sleep, watchHang, watching } = require('../node/timers.cjs');
const { classFile } = require('./classes.cjs');
const { describeScheduler, expectsWorker, list, prefixOf, retryOptions, seen } = require('./list.cjs');

/**
 * @typedef {import('../node/link.cjs').Order} Order
 * @typedef {import('./list.cjs').Worker} Worker
 * @typedef {import('./list.cjs').JobOptions} JobOptions
 * @typedef {{id: string, data: unknown, opts: JobOptions & {rcfHangs?: boolean}, queue: Worker, isFailed(): Promise<boolean>}} BullJob
 * @typedef {{add(name: string, data: unknown, options: object): Promise<unknown>}} Queue
 */

const SLOTS = 200;
// The app has started once it has made nothing new for QUIET_MS. One that is plainly not done gets up to SLOW_START_MS.
const QUIET_MS = 400;
const SLOW_START_MS = 3000;
const LEFT_OPEN_MS = 4000;
const OWN = Symbol('rcf');

/** @type {new (name: string, options: object) => Queue} */
let Queue;
/** @type {Map<string, import('./list.cjs').Target>} */
let targets = new Map();
/** @type {Map<Worker, Queue>} */
const ownQueues = new Map();
/** @type {Map<string, unknown>} The sample of each run's job, if the run was given a made-up input. */
const madeUp = new Map(settings.recover.map((run) => [run, undefined]));
/** @type {WeakMap<BullJob, {watch?: InstanceType<typeof Watch>, retried?: boolean}>} */
const deliveries = new WeakMap();
const heldRuns = new Set(settings.recover);
/** @type {Set<Worker>} */
const stopped = new Set();
const signalWatch = new Watch();
let [lastChange, pending, isListing, isServing] = [0, 0, false, false];

function changed() {
  lastChange = Date.now();
  if (!isListing && !settings.producer && (seen.workers.size > 0 || seen.schedulers.size > 0)) {
    isListing = true;
    listWhenQuiet().catch((error) => refuse(`the kit could not list the app's queues (${error.stack})`));
  }
}

/** Remembers the app's files that are on the stack, to tell them from those that only a producer runs. */
function noteCallers() {
  for (const [file] of (new Error().stack ?? '').matchAll(/(?<=file:\/\/|\(|at )\/[^:?\n]+/g)) seen.files.add(unescape(file));
}

async function listWhenQuiet() {
  const isAwaitingAtTopLevel = () => process.listeners('exit').some(({ name }) => name === 'handleProcessExit');
  const isUnfinished = () => isAwaitingAtTopLevel() || process.listenerCount('SIGTERM') === 0 || seen.workers.size === 0 || expectsWorker();
  // Counting steps, and not time, makes the wait longer on a busy machine.
  for (let quiet = 0, before = 0; quiet < (isUnfinished() ? SLOW_START_MS : QUIET_MS); quiet += STEP_MS) {
    await sleep(STEP_MS);
    const latest = Math.max(lastChange, isServing ? 0 : lastLoad());
    if (latest > before || pending > 0) [quiet, before] = [0, latest];
  }
  isListing = false;
  const listed = await list();
  const inventory = { jobs: listed.jobs, schedules: listed.schedules, slots: SLOTS };
  targets = listed.targets;
  if (isServing) return void (await tell('listed', inventory));
  isServing = true;
  tolerateDenials();
  await reportUnrecoverable();
  await serve({ enqueue, hurry, settle: () => tell('settled') }, inventory);
}

/** @param {Order} order */
async function enqueue({ job, run, secret, useSample, hold }) {
  const { worker, name, options } = /** @type {import('./list.cjs').Target} */ (targets.get(job));
  const { connection, prefix } = worker.opts;
  if (!ownQueues.has(worker)) ownQueues.set(worker, new Queue(worker.name, { connection, ...(prefix && { prefix }), [OWN]: true }));
  if (hold) heldRuns.add(run);
  if (!useSample) madeUp.set(run, settings.jobs[job]?.sample);
  const given = Object.entries(retryOptions(options)).filter(([, value]) => value !== null);
  await ownQueues.get(worker)?.add(name, useSample ? settings.jobs[job].sample : { value: secret }, { ...Object.fromEntries(given), jobId: run });
}

async function hurry() {
  for (let fired = 0; fired < 20 && stopped.size < seen.workers.size && signalWatch.fireNext() !== undefined; fired++) await sleep(100);
}

/** Sends one command to the scratch broker. @param {string[]} words */
async function redis(...words) {
  const link = dial(settings.broker);
  link.write(`*${words.length}\r\n${words.map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`).join('')}`);
  const [reply] = await once(link, 'data');
  link.destroy();
  return String(reply).trim();
}

/** Does what time would do to a dead worker's locks. @param {Worker} worker */
async function expireLocks(worker) {
  worker.opts.stalledInterval = 100;
  await redis('DEL', worker.toKey('stalled-check'), ...settings.recover.map((run) => `${worker.toKey(run)}:lock`));
}

async function reportUnrecoverable() {
  const workers = [...seen.workers.keys()];
  for (const worker of workers.filter(({ name }) => workers.every((other) => other.name !== name || other.opts.skipStalledCheck))) {
    for (const run of settings.recover) if ((await redis('EXISTS', worker.toKey(run))) === ':1') await tell('ended', { run, outcome: 'lost' });
  }
}

/**
 * Stands in for a processor.
 * @param {Worker} worker
 * @param {BullJob} job
 * @param {() => Promise<unknown>} real
 */
async function attempt(worker, job, real) {
  let action;
  for await (const reply of ask('attempt', { run: job.id, worker: process.pid })) {
    action = reply.do;
    if (action === 'hang') void reportLimit(worker, job, real);
    else if (action !== 'hold') break;
  }
  // The app may close only some of its workers and then exit, so the jobs of the others finish last.
  const isLeftOpen = () => heldRuns.has(job.id) && stopped.size > 0 && !stopped.has(worker);
  for (let waited = 0; waited < LEFT_OPEN_MS && isLeftOpen(); waited += STEP_MS) await sleep(STEP_MS);
  if (action === 'throw') throw Object.assign(new Error('rcf made this attempt fail'), { code: 'ECONNRESET' });
  if (action === 'realHang') await tell('limit', { run: job.id, ...(await hangReal(worker, job, real)) });
  if (action !== 'real') return standIn('rcf');
  const watch = new Watch();
  deliveries.set(job, { watch });
  return watching.run(watch, real);
}

/**
 * @param {Worker} worker
 * @param {BullJob} job
 * @param {() => Promise<unknown>} real
 * @returns {ReturnType<typeof watchHang>}
 */
async function hangReal(worker, job, real) {
  job.opts.rcfHangs = true;
  return worker.childPool ? Object(await real().catch((error) => ({ error: describe(error) }))) : watchHang(real);
}

/**
 * BullMQ has no time limit, and the processor's source shows none. A sample may still show one in a library.
 * @param {Worker} worker
 * @param {BullJob} job
 * @param {() => Promise<unknown>} real
 */
async function reportLimit(worker, job, real) {
  const sample = madeUp.get(job.id);
  const { limitMs } = sample === undefined ? {} : await hangReal(worker, Object.assign(job, { data: sample }), real);
  await tell('limit', { run: job.id, limitMs, unforced: true });
}

/**
 * @param {BullJob} job
 * @param {number} delayMs
 * @param {unknown} [error]
 */
async function reportRetry(job, delayMs, error) {
  const delivery = deliveries.get(job) ?? {};
  deliveries.set(job, { ...delivery, retried: true });
  const reply = await watching.exit(() => tell('retry', { run: job.id, delayMs, error: describe(error ?? ''), denials: delivery.watch?.connections }));
  return reply.do !== 'drop';
}

/**
 * @param {BullJob} job
 * @param {unknown} error
 */
async function reportFailure(job, error) {
  // A listener may remove the job.
  if (!heldRuns.has(job.id)) await sleep(50);
  const { age } = Object(job.opts.removeOnFail ?? job.queue.opts.removeOnFail);
  const kept = await job.isFailed().catch(() => false);
  const denials = deliveries.get(job)?.watch?.connections;
  const outcome = settings.recover.includes(job.id) ? 'lost' : 'failed';
  await tell('ended', { run: job.id, outcome, error: describe(error), kept, keptMs: age * 1000 || undefined, denials });
}

/**
 * @param {string} queue
 * @param {string} name
 * @param {JobOptions} options
 */
function noteAdded(queue, name, options) {
  if (settings.producer) note('job', { name: `${queue}/${name}`, options: retryOptions(options) });
  else if (!isServing) seen.added.set(`${queue}/${name}`, retryOptions(options));
}

/** @param {import('./list.cjs').Scheduler} scheduler */
function noteScheduler(scheduler) {
  noteCallers();
  seen.schedulers.set(`${scheduler.queue}/${scheduler.id}`, scheduler);
  if (settings.producer) note('schedule', { schedules: [{ ...describeScheduler(scheduler), job: `${scheduler.queue}/${scheduler.name}` }] });
  changed();
}

/** @param {() => Promise<unknown>} work */
async function whileStarting(work) {
  pending++;
  try {
    return await work();
  } finally {
    pending--;
    lastChange = Date.now();
  }
}

whenLoaded(classFile('worker'), ({ Worker }, file) => {
  const { version } = require(file.replace(/dist\/cjs\/.*/, 'package.json'));
  if (!/^[56]\./.test(version)) refuse(`the kit supports BullMQ 5 and 6, and this is ${version}`);
  /** @type {WeakMap<Worker, Function>} */
  const functions = new WeakMap();
  // Every way to run a job reads this property, so no subclass can get to the real processor.
  Object.defineProperty(Worker.prototype, 'processFn', {
    set(processor) {
      functions.set(this, processor);
      seen.withWorker.add(this.name);
      noteOwner(processor, this);
      noteCallers();
    },
    get() {
      const real = functions.get(this);
      return real && ((/** @type {BullJob} */ job, /** @type {unknown[]} */ ...rest) => attempt(this, job, () => real.call(this, job, ...rest)));
    },
  });
  around(Worker.prototype, 'run', async (run, /** @type {Worker} */ worker) => {
    const processor = functions.get(worker);
    if (!processor || seen.workers.has(worker)) return run();
    seen.workers.set(worker, processor);
    changed();
    // These change how fast the worker goes, and nothing that is judged.
    worker.concurrency = SLOTS;
    delete worker.opts.limiter;
    if (settings.recover.length > 0) await whileStarting(() => expireLocks(worker));
    return run();
  });
  around(Worker.prototype, 'getNextJob', () => refuse('the app takes jobs by hand with getNextJob, so the kit cannot replace their bodies'));
  for (const method of ['close', 'pause']) {
    around(Worker.prototype, method, (stop, worker, ...args) => {
      stopped.add(worker);
      const isLast = isServing && [...seen.workers.keys()].every((each) => stopped.has(each));
      const stopping = stop(...args);
      return isLast ? Promise.all([stopping, tell('draining')]).then(() => undefined) : stopping;
    });
  }
});

whenLoaded(classFile('queue-base'), ({ QueueBase }) => {
  // A listener may fail on a made-up job, or on a denied connection, as it would not in production.
  around(QueueBase.prototype, 'emit', (emit, emitter, event, ...args) => {
    if (!['active', 'completed', 'failed'].includes(event)) return emit(event, ...args);
    for (const listener of emitter.rawListeners(event)) (async () => listener.apply(emitter, args))().catch(() => undefined);
    return true;
  });
});

whenLoaded(classFile('flow-producer'), ({ FlowProducer }) => {
  around(FlowProducer.prototype, 'addNode', (add, _flow, request) => {
    const { node: { queueName, name, opts }, queuesOpts } = request;
    noteAdded(queueName, name, { ...queuesOpts?.[queueName]?.defaultJobOptions, ...opts });
    return add(request);
  });
});

whenLoaded(classFile('queue'), (exports) => {
  const { prototype } = (Queue = exports.Queue);
  Object.defineProperty(prototype, 'jobsOpts', {
    set(value) {
      Object.defineProperty(this, 'jobsOpts', { value, writable: true, enumerable: true });
      if (this.opts[OWN]) return;
      // An app often has a second, bare Queue object for a dashboard or a scheduler.
      if (!seen.defaults.get(this.name)?.attempts) seen.defaults.set(this.name, value ?? {});
      seen.prefixes.set(this.name, new Set(seen.prefixes.get(this.name)).add(prefixOf(this.opts)));
      noteCallers();
      if (!isServing) lastChange = Date.now();
    },
  });
  around(prototype, 'add', (add, queue, name, data, options) => {
    if (queue.opts[OWN] || isServing) return add(name, data, options);
    noteAdded(queue.name, name, { ...queue.jobsOpts, ...options });
    if (options?.repeat) noteScheduler({ queue: queue.name, prefix: queue.opts.prefix, id: name, name, repeat: options.repeat });
    return add(name, data, options);
  });
  around(prototype, 'addBulk', (add, queue, jobs) => {
    for (const { name, opts } of jobs) noteAdded(queue.name, name, { ...queue.jobsOpts, ...opts });
    return add(jobs);
  });
  if (prototype.upsertJobScheduler) {
    around(prototype, 'upsertJobScheduler', (upsert, queue, id, repeat, template) => {
      const name = template?.name ?? id;
      const options = { ...queue.jobsOpts, ...template?.opts };
      noteAdded(queue.name, name, options);
      seen.added.set(`${queue.name}/${name}`, retryOptions(options));
      noteScheduler({ queue: queue.name, prefix: queue.opts.prefix, id, name, repeat });
      return whileStarting(() => upsert(id, repeat, template));
    });
  }
  for (const limit of ['setGlobalConcurrency', 'setGlobalRateLimit']) if (prototype[limit]) around(prototype, limit, async () => 0);
});

whenLoaded(classFile('backoffs'), ({ Backoffs }) => {
  around(Backoffs, 'calculate', async (calculate, _self, backoff, made, error, job, ...rest) => {
    // Jitter is fixed at its largest value, or a growing series of delays may not grow.
    const { random } = Math;
    Math.random = () => 0.999999;
    const planned = (async () => calculate(backoff, made, error, job, ...rest))();
    Math.random = random;
    const delayMs = (await planned.catch(async (fault) => {
      const advice = `give the Worker a settings.backoffStrategy that returns this backoff's delay; BullMQ got "${describe(fault).split('\n')[0]}"`;
      await tell('ended', { run: job.id, outcome: 'stranded', advice });
      throw fault;
    })) ?? 0;
    const noRetry = -1;
    return delayMs !== noRetry && (await reportRetry(job, Math.min(delayMs, Number.MAX_SAFE_INTEGER), error)) ? 0 : noRetry;
  });
});

whenLoaded(classFile('job'), ({ Job }) => {
  around(Job, 'fromJSON', (parse, _self, ...args) => {
    const job = parse(...args);
    if (madeUp.has(job.id) && typeof job.data?.value === 'string') job.data = standIn(job.data.value);
    return job;
  });
  around(Job.prototype, 'moveToCompleted', async (move, job, ...args) => {
    const next = await move(...args);
    await tell('ended', { run: job.id, outcome: 'completed', denials: deliveries.get(job)?.watch?.connections });
    return next;
  });
  around(Job.prototype, 'moveToFailed', async (move, job, error, ...rest) => {
    const next = await move(error, ...rest);
    if (!deliveries.get(job)?.retried) void reportFailure(job, error);
    return next;
  });
  around(Job.prototype, 'moveToDelayed', async (move, job, timestamp, ...rest) => {
    await reportRetry(job, Math.max(0, Math.round((timestamp - Date.now()) / 100) * 100));
    return move(Date.now(), ...rest);
  });
});

around(process, 'emit', (emit, _self, event, ...args) => {
  if (event !== 'SIGTERM' || !isServing) return emit(event, ...args);
  void tell('signalled');
  return watching.run(signalWatch, () => emit(event, ...args));
});
