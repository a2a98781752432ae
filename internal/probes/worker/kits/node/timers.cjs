// Follows the app's code through its awaits, so that the timers it sets can be brought forward.
'use strict';
const { AsyncLocalStorage } = require('node:async_hooks');
const net = require('node:net');
const timers = require('node:timers');
const { around, caller } = require('./link.cjs');

const realSetTimeout = setTimeout;
const STEP_MS = 20;
// A database client gives up on connecting, and then waits for an answer for ever.
const LIMITS_CONNECTING = /node_modules\/(pg|pg-pool|postgres|mysql2?|mongodb|tarn|sequelize-pool)\//;

/** What one attempt, or one signal handler, has done. */
class Watch {
  /** Whether its connections hang. Otherwise they are refused. */
  hangs = false;
  connections = 0;
  /** @type {{ms: number, fire: () => void, isForConnecting?: boolean}[]} */
  timers = [];

  /** Fires the timer that is due first, and returns it. One that may only limit connecting comes last. */
  fireNext() {
    const next = this.timers.sort((a, b) => Number(Boolean(a.isForConnecting)) - Number(Boolean(b.isForConnecting)) || a.ms - b.ms).shift();
    next?.fire();
    return next;
  }
}

/** @type {AsyncLocalStorage<Watch>} */
const watching = new AsyncLocalStorage();

/** @param {number} ms */
function sleep(ms) {
  return new Promise((resolve) => realSetTimeout(resolve, ms));
}

/**
 * Lets a real body wait on a connection that never answers, then fires its timers until one ends it.
 * @param {() => unknown} body
 * @returns {Promise<{limitMs?: number, error?: string}>} nothing if it still hangs; `error` if this shows nothing
 */
async function watchHang(body) {
  const watch = Object.assign(new Watch(), { hangs: true });
  let state = '';
  watching.run(watch, async () => body()).then(() => (state = 'returned'), () => (state = 'threw'));
  const waitFor = async (/** @type {number} */ ms, done = () => false) => {
    for (let waited = 0; waited < ms && !state && !done(); waited += STEP_MS) await sleep(STEP_MS);
  };
  await waitFor(3000, () => watch.connections > 0);
  await waitFor(100);
  let last;
  for (let fired = 0; !state && fired < 50 && watch.timers.length > 0; fired++) {
    last = watch.fireNext();
    await waitFor(200);
  }
  await waitFor(1000);
  if (state && last?.isForConnecting) return { error: 'with its sample its database client gives up on connecting, which does not show that a query has a limit' };
  if (last?.ms && (state === 'threw' || (state && watch.connections > 0))) return { limitMs: last.ms };
  return !state && watch.connections > 0 ? {} : { error: 'with its sample it never waits on the network, so it could not be made to hang' };
}

for (const owner of [globalThis, timers]) {
  around(owner, 'setTimeout', (set, _self, callback, ms, ...args) => {
    const timer = set(callback, ms, ...args);
    const fire = () => {
      if (timer._destroyed) return;
      clearTimeout(timer);
      realSetTimeout(callback, 0, ...args);
    };
    const watch = watching.getStore();
    const from = watch ? caller() : '';
    // Node's own timers, such as fetch's, are not the app's time limit.
    if (!from.includes('node:internal')) watch?.timers.push({ ms: Number(ms) || 0, fire, isForConnecting: LIMITS_CONNECTING.test(from) });
    return timer;
  });
}

around(AbortSignal, 'timeout', (timeout, _self, ms) => {
  const watch = watching.getStore();
  if (!watch?.hangs) return timeout(ms);
  const controller = new AbortController();
  const reason = new DOMException('The operation was aborted due to timeout', 'TimeoutError');
  watch.timers.push({ ms, fire: () => controller.abort(reason) });
  return controller.signal;
});

around(net.Socket.prototype, 'setTimeout', (set, socket, ms, ...rest) => {
  if (ms > 0) watching.getStore()?.timers.push({ ms, fire: () => socket.emit('timeout') });
  return set(ms, ...rest);
});

module.exports = { STEP_MS, Watch, sleep, watchHang, watching };
