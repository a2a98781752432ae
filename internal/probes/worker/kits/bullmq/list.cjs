// Turns the queues, workers and schedulers that the app has made into rcf's list of jobs and schedules.
'use strict';
const { isDeepStrictEqual } = require('node:util');
const { Inspector } = require('../node/closures.cjs');
const { settings } = require('../node/link.cjs');
const { isAmong, project } = require('./project.cjs');
const { readProcessor, withListeners } = require('./read.cjs');
const { readSandboxed } = require('./sandbox.cjs');

/**
 * @typedef {import('../node/link.cjs').Job} Job
 * @typedef {import('../node/link.cjs').Schedule} Schedule
 * @typedef {import('./project.cjs').Site} Site
 * @typedef {{attempts?: number, backoff?: unknown, removeOnFail?: unknown}} JobOptions
 * @typedef {{prefix?: string, connection: object, lockDuration: number, lockRenewTime: number, skipLockRenewal?: boolean,
 *   skipStalledCheck?: boolean, stalledInterval: number, limiter?: object, removeOnFail?: unknown}} WorkerOptions
 * @typedef {import('node:events') & {name: string, opts: WorkerOptions, concurrency: number, closing?: Promise<void>,
 *   childPool?: import('./sandbox.cjs').Pool, toKey(name: string): string}} Worker
 * @typedef {{queue: string, prefix?: string, id: string, name: string, repeat: {pattern?: string, tz?: string, utc?: boolean}}} Scheduler
 * @typedef {{job: Job, worker: Worker, name: string, options: JobOptions}} Target
 */

/** What the app has done so far. */
const seen = {
  /** @type {Map<Worker, Function>} Each running worker's processor. */
  workers: new Map(),
  /** @type {Set<string>} The queues that have a Worker, which may not be running. */
  withWorker: new Set(),
  /** @type {Map<string, Set<string>>} The prefixes of each name's Queue objects. */
  prefixes: new Map(),
  /** @type {Map<string, JobOptions>} */
  defaults: new Map(),
  /** @type {Map<string, JobOptions>} By QUEUE/NAME. */
  added: new Map(),
  /** @type {Map<string, Scheduler>} */
  schedulers: new Map(),
  /** @type {Set<string>} The files that were running when a queue, worker or scheduler was made. */
  files: new Set(),
};

/**
 * The options that decide what happens after a failure, with BullMQ's defaults.
 * @param {JobOptions} options
 */
function retryOptions({ attempts, backoff, removeOnFail }) {
  return { attempts: Math.min(attempts || 1, Number.MAX_SAFE_INTEGER), backoff: backoff ?? null, removeOnFail: removeOnFail ?? null };
}

/** @param {{prefix?: string}} options */
const prefixOf = ({ prefix }) => prefix ?? 'bull';

/** @param {string} queue */
const isFor = (queue) => (/** @type {Site} */ site) => {
  // What the app's own function is given may be a key, and not the queue's name.
  const isGuess = site.via && !project().queues.includes(site.via) && !seen.defaults.has(site.queue ?? '') && !seen.withWorker.has(site.queue ?? '');
  return isGuess || (site.queue ?? queue) === queue;
};
/** @param {Site} site */
const isElsewhere = (site) => !isAmong(seen.files)(site);

/** Whether a file that has begun to set up queues has a Worker that it has not yet made. */
const expectsWorker = () => project().workers.some((site) => site.queue && !seen.withWorker.has(site.queue) && !isElsewhere(site));

/**
 * Whether the project certainly has no worker for a queue that this process does not take.
 * @param {string} queue
 */
function hasNoWorker(queue) {
  const isNamedOnce = project().queues.some((site) => site.queue === queue) && project().mentions(queue) === 1;
  const mayTake = (/** @type {Site} */ site) => {
    if (site.queue) return site.queue === queue && (isElsewhere(site) || !seen.withWorker.has(queue));
    return isElsewhere(site) || (site.isFactory && !isNamedOnce);
  };
  return !project().workers.some(mayTake);
}

/**
 * Lists the kinds of job on a worker's queue: the queue's own, and each named job whose options differ.
 * @param {string} queue
 * @param {(site: Site) => boolean} isLoaded
 * @returns {{target: string, name: string, options: JobOptions, hidden?: string}[]}
 */
function kindsOf(queue, isLoaded) {
  const declared = settings.jobs[queue]?.options;
  const defaults = { ...seen.defaults.get(queue), ...declared };
  const named = [...new Set([...seen.added.keys(), ...Object.keys(settings.jobs)])]
    .filter((target) => target.startsWith(queue + '/'))
    .map((target) => {
      const known = seen.added.get(target) ?? settings.jobs[target]?.options;
      return { target, name: target.slice(queue.length + 1), options: { ...defaults, ...known, ...settings.jobs[target]?.options }, known };
    });
  const adds = project().adds.filter(isFor(queue)).filter((site) => !named.some(({ name, known }) => known && name === site.name));
  const other = adds.find((site) => site.setsOptions)
    ?? project().queues.filter(isFor(queue)).find((site) => site.setsOptions && (site.isDeclaration ? !isLoaded(site) : isElsewhere(site)));
  // Only the Queue object that adds a job gives it defaults.
  const bare = defaults.attempts ? adds.find(({ via }) => via && !via.setsOptions) : undefined;
  const isUnknown = !seen.defaults.has(queue) || (Object.keys(defaults).length === 0 && adds.length === 0);
  const why = (other && `${other.place} sets job options, which rcf has not seen`)
    ?? (bare && `${bare.place} adds it through a Queue that has no defaultJobOptions, so the worker's do not apply`)
    ?? (isUnknown ? 'its options are set where it is added, outside the worker' : undefined);
  const hidden = declared ? undefined : why;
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
 * @param {import('../node/dispatch.cjs').Dispatch | undefined} dispatch
 * @param {string} queue
 * @param {string} name
 */
function judgeName(dispatch, queue, name) {
  if (!dispatch || dispatch.names.includes(name)) return {};
  if (dispatch.isStrict) return { fault: `the processor of ${queue} has no case for ${name}` };
  return { hidden: "the kit cannot tell whether the processor handles the job's name" };
}

/**
 * Says why a worker would not get what is added under these prefixes, if it would not.
 * @param {Worker} worker
 * @param {string[]} prefixes
 */
function prefixFault(worker, prefixes) {
  const taken = [...seen.workers.keys()].filter(({ name }) => name === worker.name).map(({ opts }) => prefixOf(opts));
  if (prefixes.length === 0 || prefixes.some((prefix) => taken.includes(prefix))) return undefined;
  return `its Queue has the prefix ${prefixes[0]} and its Worker has ${taken[0]}, so the Worker never gets it`;
}

/**
 * Lists the places that set a schedule and have not run, unless another command may run them.
 * @returns {Schedule[]}
 */
function unseenSchedules() {
  if (seen.schedulers.size === 0 || settings.commands.length > 1) return [];
  const isProduced = (/** @type {Site} */ site) => Object.entries(settings.jobs).some(([target, { options }]) => options && target.includes('/') && isFor(target.split('/')[0])(site));
  return project().schedulers.filter((site) => isElsewhere(site) && !isProduced(site))
    .map(({ place }) => ({ name: place, job: '', placeholder: true, hidden: 'no command sets this schedule; add the one that does to worker.producers' }));
}

/** @returns {Promise<{targets: Map<string, Target>, jobs: Job[], schedules: Schedule[]}>} */
async function list() {
  /** @type {Map<string, Target>} */
  const targets = new Map();
  const workers = [...seen.workers];
  const sandboxed = await Promise.all(workers.map(([{ childPool }]) => childPool && readSandboxed(childPool)));
  const inspector = new Inspector();
  const readings = workers.map(([worker, processor], at) => ({ worker, ...withListeners(inspector, worker, sandboxed[at] ?? readProcessor(inspector, processor)) }));
  const isLoaded = isAmong(inspector.files());
  inspector.close();
  for (const { worker, hidden, logsInput, dispatch } of readings) {
    const { lockDuration, lockRenewTime, skipLockRenewal } = worker.opts;
    const unreached = prefixFault(worker, [...(seen.prefixes.get(worker.name) ?? [])]);
    for (const { target, name, options, hidden: hiddenOptions } of kindsOf(worker.name, isLoaded)) {
      const { attempts } = retryOptions(options);
      /** @type {Job} */
      const job = {
        name: target, group: worker.name, takesInput: true, logsInput, maxAttempts: attempts, endless: attempts === Number.MAX_SAFE_INTEGER,
        redeliveryMs: lockDuration, heldWhileRunning: Boolean(skipLockRenewal) || lockRenewTime >= lockDuration,
        hidden: { ...hidden, ...(unreached && { all: unreached }), ...(hiddenOptions && { options: hiddenOptions }) },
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
    const reading = readings.find(({ worker }) => worker.name === queue);
    if (targets.has(`${queue}/${name}`)) schedule.job = `${queue}/${name}`;
    if (hasNoWorker(queue)) schedule.ifUnlisted = `no Worker in the project takes the queue ${queue}`;
    const fault = reading && prefixFault(reading.worker, [prefixOf(scheduler)]);
    return { ...schedule, ...(fault ? { fault } : judgeName(reading?.dispatch, queue, name)) };
  });
  const isServed = (/** @type {string} */ queue) => readings.some(({ worker }) => worker.name === queue) || schedules.some(({ job }) => job === queue);
  // Nothing is meant to take a queue of dead letters.
  const untaken = [...new Set([...seen.defaults.keys(), ...project().workers.flatMap(({ queue }) => queue ?? [])])]
    .filter((queue) => !isServed(queue) && !/dead|dlq|fail/i.test(queue))
    .map((name) => ({ name, untaken: 'no worker command takes this queue', takesInput: true, hidden: {} }));
  return { targets, jobs: [...[...targets.values()].map(({ job }) => job), ...untaken], schedules: [...schedules, ...unseenSchedules()] };
}

module.exports = { describeScheduler, expectsWorker, list, prefixOf, retryOptions, seen };
