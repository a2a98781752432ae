// The kit's settings, its messages to rcf, and its hooks on modules. docs/kits.md describes the messages.
'use strict';
const fs = require('node:fs');
const Module = require('node:module');
const net = require('node:net');

/**
 * @typedef {{sample?: unknown, options?: Record<string, unknown>}} JobSettings
 * @typedef {{kit: string, root: string, socket: string, broker: string, notes: string, logs: string, temp: string,
 *   inject: string, hostZone: string, loadOnly: boolean, producer: boolean, isolated: boolean, allow: string[],
 *   jobs: Record<string, JobSettings>, commands: string[], recover: string[], slots: number}} Settings
 * @typedef {{do: string, run: string, job: string, secret: string, number: number, useSample: boolean, hold: boolean}} Order
 * @typedef {{name: string, untaken?: string, unhandled?: string, group?: string, takesInput: boolean, maxAttempts?: number, endless?: boolean,
 *   redeliveryMs?: number, heldWhileRunning?: boolean, logsInput?: string, hidden: Record<string, string>}} Job
 * @typedef {{name: string, job: string, zone?: string, anyZone?: boolean, ifUnlisted?: string, fault?: string,
 *   hidden?: string, placeholder?: boolean}} Schedule
 */

const settingsPath = String(process.env.RCF_KIT);
/** @type {Settings} */
const settings = JSON.parse(fs.readFileSync(settingsPath, 'utf8'));
const { connect } = net.Socket.prototype;

/**
 * Records a fact in a file, which works even if the process is about to die.
 * @param {string} kind
 * @param {object} [fields]
 */
function note(kind, fields) {
  fs.appendFileSync(settings.notes, JSON.stringify({ kind, ...fields }) + '\n');
}

/**
 * @param {string} why
 * @returns {never}
 */
function refuse(why) {
  note('refused', { text: why });
  return process.exit(70);
}

/**
 * Connects without passing through the guard.
 * @param {string} path
 * @returns {net.Socket}
 */
function dial(path) {
  return Reflect.apply(connect, new net.Socket(), [{ path }]);
}

/**
 * Sends a message on a connection of its own, and yields the replies.
 * @param {string} kind
 * @param {object} [fields]
 * @returns {AsyncGenerator<Order, void>}
 */
async function* ask(kind, fields) {
  const link = dial(settings.socket).setEncoding('utf8');
  // Waiting for orders must not keep a worker alive once it has closed.
  if (kind === 'ready') link.unref();
  link.write(JSON.stringify({ kind, pid: process.pid, ...fields }) + '\n');
  let rest = '';
  for await (const chunk of link) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    yield* lines.map((line) => JSON.parse(line));
  }
}

/**
 * @param {string} kind
 * @param {object} [fields]
 * @returns {Promise<Order>}
 */
async function tell(kind, fields) {
  for await (const reply of ask(kind, fields)) return reply;
  return process.exit(70); // rcf is gone
}

/** @param {unknown} error */
function describe(error) {
  return String(error).slice(0, 300);
}

/** Returns the stack's line for the nearest code outside the kit. */
function caller() {
  return new Error().stack?.split('\n').slice(1).find((line) => !line.includes(__dirname)) ?? '';
}

/**
 * Says that the worker is ready, then carries out rcf's orders.
 * @param {Record<string, (order: Order) => unknown>} handlers
 * @param {object} inventory
 */
async function serve(handlers, inventory) {
  for await (const order of ask('ready', inventory)) {
    try {
      if (order.do === 'mark') process.stdout.write(`\n${order.secret}\n`);
      else await handlers[order.do]?.(order);
    } catch (error) {
      await tell('ended', { run: order.run, outcome: 'unsent', error: describe(error) });
    }
  }
}

/**
 * Replaces a method. The replacement gets the original, bound to the same object, then that object and the arguments.
 * @param {any} owner
 * @param {string} name
 * @param {(original: (...args: any[]) => any, self: any, ...args: any[]) => unknown} replacement
 */
function around(owner, name, replacement) {
  const original = owner[name];
  if (typeof original !== 'function') throw new Error(`it has no ${name}`);
  /** @this {unknown} @param {unknown[]} args */
  function wrapper(...args) {
    return replacement((...passed) => original.apply(this, passed), this, ...args);
  }
  // This keeps what util.promisify looks for.
  const own = Object.getOwnPropertyDescriptors(original);
  for (const fixed of ['prototype', 'arguments', 'caller']) delete own[fixed];
  owner[name] = Object.defineProperties(wrapper, own);
}

/** @type {[RegExp, (exports: any, file: string) => void][]} */
const hooks = [];
let lastLoad = 0;

/**
 * Calls a function as soon as a CommonJS file has loaded. If it fails, the process ends.
 * @param {RegExp} file
 * @param {(exports: any, file: string) => void} hook
 */
function whenLoaded(file, hook) {
  hooks.push([file, hook]);
}

around(Module.prototype, 'load', (load, module, /** @type {string} */ file) => {
  load(file);
  lastLoad = Date.now();
  try {
    for (const [pattern, hook] of hooks) if (pattern.test(file)) hook(module.exports, file);
  } catch (error) {
    refuse(`the kit does not support this version of ${file.split('node_modules/').pop()} (${describe(error)})`);
  }
});

module.exports = {
  around, ask, caller, describe, dial, note, refuse, serve, settings, settingsPath, tell, whenLoaded, lastLoad: () => lastLoad,
};
