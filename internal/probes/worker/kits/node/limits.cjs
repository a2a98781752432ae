// Looks for a time limit in all the code that a handler could get to. Finding none fails the job, so it looks widely.
'use strict';
const { membersOf } = require('./closures.cjs');
const { isCall, keyOf, nameOf, walk } = require('./syntax.cjs');

/**
 * @typedef {import('./syntax.cjs').Node} Node
 * @typedef {InstanceType<typeof import('./closures.cjs').Code>} Code
 * @typedef {InstanceType<typeof import('./closures.cjs').Inspector>} Inspector
 */

const MAX_VALUES = 3000;
const LIMITED_BY_DEFAULT = /node_modules\/(ky|nodemailer|opossum|twilio|p-timeout|cockatiel)\//;
const RESUMES = /^(_?res(olve)?\d*|r|done|ok)$/;

/**
 * Says whether the code may set a time limit. It takes every method of a class or object that the code hands around.
 * @param {Inspector} inspector
 * @param {Code[]} called
 */
function mayHaveLimit(inspector, called) {
  /** @type {Set<unknown>} */
  const values = new Set();
  const add = (/** @type {unknown[]} */ found) => found.forEach((value) => Object(value) === value && values.add(value));
  const setsLimit = (/** @type {Code} */ code) => {
    const nodes = [...walk(code.tree)];
    // Of a.b, only b is used.
    const holders = new Set(nodes.filter((node) => node.type === 'MemberExpression' && code.resolve(node).length > 0).map(({ object }) => object));
    const keys = new Set(nodes.filter(({ computed, shorthand }) => !computed && !shorthand).map((node) => node.property ?? node.key));
    const references = nodes.filter((node) => /^(Identifier|MemberExpression)$/.test(node.type) && !keys.has(node));
    for (const node of references) if (!holders.has(node)) add(code.resolve(node));
    return nodes.some(isTimer) || references.some((node) => code.resolve(node).some(hasTimeoutSetting));
  };
  if (called.some(setsLimit)) return true;
  for (const value of values) {
    if (values.size > MAX_VALUES || hasTimeoutSetting(value)) return true;
    const parent = Object.getPrototypeOf(value);
    if (typeof value === 'function') {
      const code = inspector.open(value);
      if (code.isApps ? !called.includes(code) && setsLimit(code) : LIMITED_BY_DEFAULT.test(code.place)) return true;
      if (code.isApps) add([parent]);
    } else if (parent === null || [Object, Array, Map].includes(parent.constructor)) {
      add(membersOf(value));
    } else if (typeof parent.constructor === 'function') {
      add([parent.constructor, ...(inspector.open(parent.constructor).isApps ? membersOf(value) : [])]);
    }
  }
  return false;
}

/** Whether a node sets a timer that is more than a pause. @param {Node} node */
function isTimer(node) {
  if (node.type === 'Property') return /timeout|deadline/i.test(keyOf(node) ?? '');
  if (!isCall(node)) return false;
  const name = nameOf(node.callee);
  if (name !== 'setTimeout') return /timeout|deadline|^race$|^cancelJob$/i.test(name) && name !== 'clearTimeout';
  const [callback, delay] = node.arguments;
  if (!delay) return node.callee.type === 'MemberExpression' && !/promises|timers/.test(nameOf(node.callee.object));
  if (!/Function/.test(callback.type)) return !RESUMES.test(callback.name);
  return ![...walk(callback.body)].filter(isCall).every((call) => RESUMES.test(nameOf(call.callee)));
}

/**
 * Whether a value is a client that was made with a time limit, or the options for one.
 * @param {unknown} value
 */
function hasTimeoutSetting(value) {
  // NestJS keeps its axios client in `instance`.
  const clients = [value, ...membersOf(value, 'instance')];
  const holders = clients.flatMap((client) => [client, ...['defaults', 'options', 'config', '_api'].flatMap((key) => membersOf(client, key))]);
  const keys = ['timeout', 'timeoutMs', 'requestTimeout', 'socketTimeout', 'query_timeout', 'statement_timeout'];
  return holders.some((holder) => keys.flatMap((key) => membersOf(holder, key)).some((limit) => typeof limit === 'number' && limit > 0));
}

module.exports = { mayHaveLimit };
