// Follows the app's code through its awaits, so that the timers it sets can be brought forward.
'use strict';
const { AsyncLocalStorage } = require('node:async_hooks');
const net = require('node:net');
const timers = require('node:timers');
const { around } = require('./link.cjs');

const realSetTimeout = setTimeout;

/** What one attempt, or one signal handler, has done. */
class Watch {
  /** Whether its connections hang. Otherwise they are refused. */
  hangs = false;
  connections = 0;
  /** @type {{ms: number, fire: () => void}[]} */
  timers = [];

  /** Fires the timer that is due first, and returns its delay. */
  fireNext() {
    const next = this.timers.sort((a, b) => a.ms - b.ms).shift();
    next?.fire();
    return next?.ms;
  }
}

/** @type {AsyncLocalStorage<Watch>} */
const watching = new AsyncLocalStorage();

/** @param {number} ms */
function sleep(ms) {
  return new Promise((resolve) => realSetTimeout(resolve, ms));
}

/** Node's own timers, such as fetch's, are not the app's time limit. */
function watchOfCaller() {
  const watch = watching.getStore();
  const caller = watch && new Error().stack?.split('\n').slice(1).find((line) => !line.includes(__dirname));
  return caller?.includes('node:internal') ? undefined : watch;
}

for (const owner of [globalThis, timers]) {
  around(owner, 'setTimeout', (set, _self, callback, ms, ...args) => {
    const timer = set(callback, ms, ...args);
    const fire = () => {
      if (timer._destroyed) return;
      clearTimeout(timer);
      realSetTimeout(callback, 0, ...args);
    };
    watchOfCaller()?.timers.push({ ms: Number(ms) || 0, fire });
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

module.exports = { Watch, sleep, watching };
