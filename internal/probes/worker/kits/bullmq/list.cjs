// Turns the queues, workers and schedulers that the app has made into rcf's list of jobs and schedules.
'use strict';
const fs = require('node:fs');
const { isDeepStrictEqual } = require('node:util');
const { Inspector } = require('../node/closures.cjs');
const { settings } = require('../node/link.cjs');
const { Handler } = require('../node/source.cjs');
const { Project, stemOf } = require('./project.cjs');

/**
 * @typedef {import('../node/link.cjs').Job} Job
 * @typedef {import('../node/link.cjs').Schedule} Schedule
 * @typedef {{attempts?: number, backoff?: unknown, removeOnFail?: unknown}} JobOptions
 * @typedef {{prefix?: string, connection: object, lockDuration: number, lockRenewTime: number, skipLockRenewal?: boolean,
 *   skipStalledCheck?: boolean, stalledInterval: number, limiter?: object, removeOnFail?: unknown}} WorkerOptions
 * @typedef {import('node:events') & {name: string, opts: WorkerOptions, concurrency: number, closing?: Promise<void>,
 *   toKey(name: string): string}} Worker
 * @typedef {{queue: string, id: string, name: string, repeat: {pattern?: string, tz?: string, utc?: boolean}}} Scheduler
 * @typedef {{job: Job, worker: Worker, name: string, options: JobOptions}} Target
 */

/** What the app has done so far. */
const seen = {
  /** @type {Map<Worker, Function | string>} Each running worker's processor, or the file of a sandboxed one. */
  workers: new Map(),
  /** @type {Map<string, JobOptions>} */
  defaults: new Map(),
  /** @type {Map<string, JobOptions>} By QUEUE/NAME. */
  added: new Map(),
  /** @type {Map<string, Scheduler>} */
  schedulers: new Map(),
  /** @type {Set<string>} The files that were running when a queue or worker was made, by stem. */
  stems: new Set(),
};

/** @type {InstanceType<typeof Project> | undefined} */
let scanned;
const project = () => (scanned ??= new Project());

/**
 * The options that decide what happens after a failure, with BullMQ's defaults.
 * @param {JobOptions} options
 */
function retryOptions({ attempts, backoff, removeOnFail }) {
  return { attempts: Math.min(attempts || 1, Number.MAX_SAFE_INTEGER), backoff: backoff ?? null, removeOnFail: removeOnFail ?? null };
}

/** @param {string} queue */
const isFor = (queue) => (/** @type {import('./project.cjs').Site} */ site) => (site.queue ?? queue) === queue;
/** @param {import('./project.cjs').Site} site */
const isElsewhere = (site) => !seen.stems.has(stemOf(site.file));

/**
 * Lists the kinds of job on a worker's queue: the queue's own, and each named job whose options differ.
 * @param {string} queue
 * @returns {{target: string, name: string, options: JobOptions, hidden?: string}[]}
 */
function kindsOf(queue) {
  const declared = settings.jobs[queue]?.options;
  const defaults = { ...seen.defaults.get(queue), ...declared };
  const named = [...new Set([...seen.added.keys(), ...Object.keys(settings.jobs)])]
    .filter((target) => target.startsWith(queue + '/'))
    .map((target) => {
      const known = seen.added.get(target) ?? settings.jobs[target]?.options;
      return { target, name: target.slice(queue.length + 1), options: { ...defaults, ...known, ...settings.jobs[target]?.options }, known };
    });
  const adds = project().adds.filter(isFor(queue)).filter((site) => !named.some(({ name, known }) => known && name === site.name));
  const other = adds.find((site) => site.setsOptions) ?? project().queues.filter(isFor(queue)).find((site) => site.setsOptions && isElsewhere(site));
  const isUnknown = !seen.defaults.has(queue) || (Object.keys(defaults).length === 0 && adds.length === 0);
  const why = other ? `${other.place} sets job options, which rcf has not seen` : 'its options are set where it is added, outside the worker';
  const hidden = !declared && (other || isUnknown) ? why : undefined;
  // A queue with no retry options of its own may get only the jobs that were seen.
  const isUnused = named.some(({ known }) => known) && !(queue in settings.jobs) && !defaults.attempts && adds.length === 0;
  const differs = (/** @type {JobOptions} */ options) => !isDeepStrictEqual(retryOptions(options), retryOptions(defaults));
  return [
    ...(isUnused ? [] : [{ target: queue, name: queue, options: defaults, hidden }]),
    ...named
      .filter(({ target, options }) => isUnused || hidden || target in settings.jobs || differs(options))
      .map((kind) => ({ ...kind, hidden: kind.known ? undefined : hidden })),
  ];
}

/**
 * Says what replacing a worker's processor hides.
 * @param {InstanceType<typeof Inspector>} inspector
 * @param {Worker} worker
 * @param {Function | string} processor
 */
function read(inspector, worker, processor) {
  const open = (/** @type {Function} */ fn) => new Handler(inspector, fn, project().mayRedact);
  const listeners = (/** @type {string} */ event) => worker.listeners(event).map(open);
  /** @type {Record<string, string>} */
  const hidden = {};
  if (listeners('active').some((listener) => listener.hasTimer())) hidden.limit = 'a listener sets a timer, which may end a hung attempt';
  if (listeners('failed').some((listener) => listener.doesWork())) hidden.kept = 'BullMQ removes it, but a listener may store it elsewhere';
  if (listeners('failed').some((listener) => listener.hasOwnRetry())) hidden.mayRetry = 'a listener may retry it';
  if (typeof processor === 'string') {
    const file = [processor, processor + '.js'].find((name) => fs.existsSync(name));
    if (!file || /timeout|deadline|\.race\(|["'`]\.\.?\//i.test(fs.readFileSync(file, 'utf8'))) {
      hidden.limit = 'its processor runs in a sandbox, and may set a time limit there';
    }
    return { hidden, logsInput: '', dispatch: { names: new Set(), isStrict: false } };
  }
  const handler = open(processor);
  if (handler.hasTimer()) hidden.limitInBody = 'its processor sets a timer, which may end a hung attempt';
  else if (handler.isOpaque) hidden.limitInBody = 'its processor calls code that the kit cannot find, which may set a time limit';
  if (handler.hasOwnRetry()) hidden.ownRetry = 'its body retries by itself';
  else if (handler.swallowsErrors()) hidden.swallows = 'its body catches every error, so a failure may never reach the worker';
  const dispatch = handler.dispatch ?? (handler.isOpaque ? { names: new Set(), isStrict: false } : undefined);
  return { hidden, logsInput: handler.logsInput, dispatch };
}

/**
 * @param {Scheduler} scheduler
 * @returns {Schedule}
 */
function describeScheduler({ queue, id, repeat: { pattern, tz, utc } }) {
  const schedule = { name: `${queue}/${id}`, job: queue };
  if (!pattern) return schedule;
  const anyZone = /^@(hour|minute|second)ly$/.test(pattern) || pattern.trim().split(/\s+/).slice(-4).every((field) => /^[*?](\/1)?$/.test(field));
  return { ...schedule, zone: tz ?? (utc ? 'UTC' : (process.env.TZ ?? settings.hostZone)), anyZone };
}

/**
 * Says whether a processor handles jobs with this name.
 * @param {{names: Set<unknown>, isStrict: boolean} | undefined} dispatch
 * @param {string} queue
 * @param {string} name
 */
function judgeName(dispatch, queue, name) {
  if (!dispatch || dispatch.names.has(name)) return {};
  if (dispatch.isStrict) return { fault: `the processor of ${queue} has no case for ${name}` };
  return { hidden: "the kit cannot tell whether the processor handles the job's name" };
}

/** @returns {{targets: Map<string, Target>, jobs: Job[], schedules: Schedule[]}} */
function list() {
  /** @type {Map<string, Target>} */
  const targets = new Map();
  const inspector = new Inspector();
  const readings = [...seen.workers].map(([worker, processor]) => ({ worker, ...read(inspector, worker, processor) }));
  inspector.close();
  for (const { worker, hidden, logsInput, dispatch } of readings) {
    const { lockDuration, lockRenewTime, skipLockRenewal } = worker.opts;
    for (const { target, name, options, hidden: hiddenOptions } of kindsOf(worker.name)) {
      const { attempts } = retryOptions(options);
      /** @type {Job} */
      const job = {
        name: target, group: worker.name, takesInput: true, logsInput, maxAttempts: attempts, endless: attempts === Number.MAX_SAFE_INTEGER,
        redeliveryMs: lockDuration, heldWhileRunning: Boolean(skipLockRenewal) || lockRenewTime >= lockDuration,
        hidden: { ...hidden, ...(hiddenOptions && { options: hiddenOptions }) },
      };
      if (target !== worker.name) {
        const { fault, hidden: doubt } = judgeName(dispatch, worker.name, name);
        Object.assign(job, { unhandled: fault, hidden: { ...job.hidden, name: doubt } });
      }
      targets.set(target, { job, worker, name, options });
    }
  }
  const schedules = [...seen.schedulers.values()].map((scheduler) => {
    const { queue, name } = scheduler;
    const schedule = describeScheduler(scheduler);
    const dispatch = readings.find(({ worker }) => worker.name === queue)?.dispatch;
    if (targets.has(`${queue}/${name}`)) schedule.job = `${queue}/${name}`;
    if (!project().workers.filter(isFor(queue)).some(isElsewhere)) schedule.ifUnlisted = `no Worker in the project takes the queue ${queue}`;
    return { ...schedule, ...judgeName(dispatch, queue, name) };
  });
  const isServed = (/** @type {string} */ queue) => readings.some(({ worker }) => worker.name === queue) || schedules.some(({ job }) => job === queue);
  // Nothing is meant to take a queue of dead letters.
  const untaken = [...seen.defaults.keys()]
    .filter((queue) => !isServed(queue) && !/dead|dlq|fail/i.test(queue))
    .map((name) => ({ name, untaken: 'no worker command takes this queue', takesInput: true, hidden: {} }));
  return { targets, jobs: [...[...targets.values()].map(({ job }) => job), ...untaken], schedules };
}

module.exports = { describeScheduler, list, retryOptions, seen };
