// Reads a handler's source for what replacing it hides. Finding nothing here proves nothing.
'use strict';
const { isBuiltin } = require('node:module');
const { membersOf } = require('./closures.cjs');
const { choicesIn, merge } = require('./dispatch.cjs');
const { mayHaveLimit } = require('./limits.cjs');
const { LABEL } = require('./standin.cjs');
const { LEVELS, isAwait, isCall, keyOf, nameOf, walk, workIn } = require('./syntax.cjs');

/**
 * @typedef {import('./syntax.cjs').Node} Node
 * @typedef {import('./dispatch.cjs').Dispatch} Dispatch
 * @typedef {InstanceType<typeof import('./closures.cjs').Code>} Code
 * @typedef {InstanceType<typeof import('./closures.cjs').Inspector>} Inspector
 * @typedef {'job' | 'data' | 'label' | 'name' | undefined} Taint What a value is: the job, its input or part of it, an id or type in that, or its name.
 */

const MAX_FUNCTIONS = 300;
const KEEPS_ITS_ARGUMENT = /^(stringify|String|inspect|format|parse)$/;

/** A handler, with the app's own functions that it may call. */
class Handler {
  /** @type {Code[]} */
  reached = [];
  /** Whether it calls code that cannot be found. */
  isOpaque = false;
  logsInput = '';
  /** @type {Dispatch[]} */
  #choices = [];
  #choosesByInput = false;
  /** @type {Set<string>} */
  #traced = new Set();
  /** @type {Set<Code>} */
  #givenTheJob = new Set();

  /**
   * @param {Inspector} inspector
   * @param {Function} fn
   * @param {boolean} mayRedact whether the project's loggers may mask what they are given
   */
  constructor(inspector, fn, mayRedact) {
    this.inspector = inspector;
    this.mayRedact = mayRedact;
    const root = inspector.open(fn);
    this.reached.push(root);
    for (const code of this.reached) this.#follow(code, code === root);
    this.#trace(root, ['job'], true);
  }

  /**
   * @param {Code} code
   * @param {Node} node
   */
  #functions(code, node) {
    const callee = node.type === 'MemberExpression' && /^(call|apply)$/.test(keyOf(node) ?? '') ? node.object : node;
    const self = callee.type === 'MemberExpression' ? code.resolve(callee.object)[0] : undefined;
    return code.resolve(callee).flatMap((value) => (typeof value === 'function' ? [this.inspector.open(value, self)] : []));
  }

  /**
   * @param {Code} code
   * @param {boolean} isRoot
   */
  #follow(code, isRoot) {
    this.isOpaque ||= !code.tree && isRoot;
    for (const node of walk(code.tree)) {
      this.isOpaque ||= loadsCode(node) || (node.object?.type === 'ThisExpression' && !code.self);
      this.isOpaque ||= isCall(node) && node.callee.property?.type === 'PrivateIdentifier';
      if (!['Identifier', 'MemberExpression', 'CallExpression'].includes(node.type)) continue;
      // A table of handlers may hold objects, each with a function.
      const entries = node.computed || isCall(node) ? code.resolve(node).flatMap((entry) => membersOf(entry)) : [];
      const held = entries.flatMap((value) => (typeof value === 'function' ? [this.inspector.open(value)] : []));
      for (const callee of [...this.#functions(code, node), ...held]) {
        if (!callee.isApps || callee.tree?.type === 'ClassExpression' || this.reached.includes(callee)) continue;
        if (this.reached.length < MAX_FUNCTIONS) this.reached.push(callee);
        else this.isOpaque = true;
      }
    }
  }

  /** @param {(node: Node, code: Code) => boolean} holds */
  #has(holds) {
    return this.reached.some((code) => [...walk(code.tree)].some((node) => holds(node, code)));
  }

  hasTimer() {
    return mayHaveLimit(this.inspector, this.reached);
  }

  waits() {
    return this.#has(isAwait);
  }

  /**
   * The job names that it tells apart, unless it treats all jobs alike.
   * @returns {Dispatch | undefined}
   */
  dispatch() {
    return merge(this.#choices) ?? (this.isOpaque || this.#choosesByInput ? { names: [], isStrict: false } : undefined);
  }

  hasOwnRetry() {
    return this.#has((node) => {
      if (isCall(node)) return /retry|backoff|moveToDelayed|moveToWait$/i.test(nameOf(node.callee));
      const inner = node.type === 'CatchClause' || /^(For|While|DoWhile)Statement$/.test(node.type) ? [...walk(node)] : [];
      if (node.type === 'CatchClause') return inner.some((call) => isCall(call) && nameOf(call.callee) === 'add');
      return inner.some((part) => part.type === 'CatchClause') && inner.some((part) => /^(Return|Break)Statement$/.test(part.type));
    });
  }

  /** Whether it, or an async function that it hands the job to, keeps every error from being retried. */
  swallowsErrors() {
    return [...this.#givenTheJob].some((code) => (code === this.reached[0] || [...walk(code.tree)].some(isAwait)) && this.#swallows(code, []));
  }

  /**
   * Whether all of a function's work is in a try whose catch hides the error, or in such functions.
   * @param {Code} code
   * @param {Code[]} callers
   * @returns {boolean}
   */
  #swallows(code, callers) {
    const outside = workIn(code.tree, hidesErrors);
    if (outside.length === 0) return [...walk(code.tree)].some(hidesErrors);
    return callers.length < 4 && outside.every((node) => {
      const callees = isCall(node) ? this.#functions(code, node.callee) : [];
      return callees.length > 0 && callees.every((callee) => callee.isApps && this.#swallows(callee, [...callers, code]));
    });
  }

  /** Whether it calls anything but a logger. */
  doesWork() {
    const isQuiet = (/** @type {string} */ name) => LEVELS.test(name) || KEEPS_ITS_ARGUMENT.test(name) || /^(debug|Date|now|toISOString)$/.test(name);
    return this.isOpaque || this.#has((node) => isCall(node) && !isQuiet(nameOf(node.callee)));
  }

  /**
   * Follows the job through a function, to see whether its input is logged and how its name is used.
   * @param {Code} code
   * @param {Taint[]} passed
   * @param {boolean} isSole whether the function is all that its callers do
   */
  #trace(code, passed, isSole) {
    const key = `${this.reached.indexOf(code)} ${passed}`;
    if (!code.tree || !this.reached.includes(code) || this.#traced.has(key)) return;
    this.#traced.add(key);
    this.#givenTheJob.add(code);
    /** @type {Map<string, Taint>} */
    const taints = new Map();
    code.tree.params.forEach((/** @type {Node} */ parameter, /** @type {number} */ at) => bind(parameter, passed[at], taints));
    const isForDebugging = (/** @type {Node} */ node) => node.type === 'IfStatement' && [...walk(node.test)].some((part) => /debug|verbose|dev|node_env/i.test(part.name ?? ''));
    const nodes = [...walk(code.tree.body, isForDebugging)];
    const loops = new Map(nodes.filter((node) => node.type === 'ForOfStatement').map(({ left, right }) => [right, left.declarations?.[0].id ?? left]));
    for (const node of nodes) {
      if (loops.has(node)) bind(loops.get(node), taintOf(node, taints), taints);
      if (node.type === 'VariableDeclarator' && node.init) {
        bind(node.id, taintOf(node.init, taints), taints);
      } else if (node.type === 'AssignmentExpression') {
        bind(node.left, taintOf(node.right, taints), taints);
      } else if (isCall(node)) {
        /** @type {Taint[]} */
        const args = node.arguments.map((/** @type {Node} */ arg) => taintOf(arg, taints));
        const shownAt = args.findIndex((taint) => taint === 'data' || taint === 'job');
        if (shownAt >= 0 && this.#prints(code, node.callee, shownAt === 0 && node.arguments[0].type !== 'ObjectExpression')) {
          this.logsInput ||= `${code.place} passes the job's data to ${nameOf(node.callee.object)}.${nameOf(node.callee)}`;
        }
        if (!args.some(Boolean)) continue;
        for (const callee of this.#functions(code, node.callee)) {
          this.#trace(callee, args.slice(keyOf(node.callee) === 'call' ? 1 : 0), isSole && workIn(code.tree).length <= 1);
        }
      }
    }
    this.#choices.push(...choicesIn(code, (node) => taintOf(node, taints) === 'name', isSole));
    this.#choosesByInput ||= choicesIn(code, (node) => taintOf(node, taints) === 'label', isSole).some(({ isStrict }) => isStrict);
  }

  /**
   * @param {Code} code
   * @param {Node} callee
   * @param {boolean} isMessage whether the input is in the message, and not in the fields
   */
  #prints(code, callee, isMessage) {
    if (callee.type !== 'MemberExpression') return false;
    const [holder, method] = [nameOf(callee.object), nameOf(callee)];
    if (holder === 'console') return LEVELS.test(method) || method === 'debug';
    if (holder === 'stdout' || holder === 'stderr') return method === 'write';
    const logger = Object(code.resolve(callee.object)[0]);
    if (method === 'child') return 'levelVal' in logger && !this.mayRedact && Boolean(logger.isLevelEnabled?.('info'));
    // pino, which has levelVal, prints every field, and so does the localInstance of NestJS's Logger. winston's format may drop them.
    const printsFields = 'levelVal' in logger || 'localInstance' in logger;
    return LEVELS.test(method) && !this.mayRedact && (isMessage || printsFields) && Boolean((logger.localInstance ?? logger).isLevelEnabled?.(method));
  }
}

/** Whether a node imports a module that is not one of Node's own. @param {Node} node */
function loadsCode(node) {
  const name = node.type === 'ImportExpression' ? node.source : isCall(node) && nameOf(node.callee) === 'require' && node.arguments[0];
  return Boolean(name) && !isBuiltin(String(name.value));
}

/**
 * Whether a node catches errors, and throws nothing that BullMQ retries.
 * @param {Node} node
 */
function hidesErrors(node) {
  const handler = node.type === 'TryStatement' ? node.handler : isCall(node) && keyOf(node.callee) === 'catch' && node.arguments[0];
  if (!handler) return false;
  const isFinal = (/** @type {Node} */ part) => part.type === 'ThrowStatement' && isCall(part.argument) && nameOf(part.argument.callee) === 'UnrecoverableError';
  const parts = [...walk(handler, isFinal)];
  const discards = [...walk(handler, (part) => part.type === 'IfStatement')].some((part) => part.name === 'discard');
  return discards || !parts.some((part) => part.type === 'ThrowStatement' || /reject|throw/i.test(part.name ?? ''));
}

/**
 * @param {Taint} holder
 * @param {string | undefined} key
 * @returns {Taint}
 */
function taintOfMember(holder, key) {
  if (holder === 'job') return key === 'data' || key === 'name' ? key : undefined;
  if (holder !== 'data' || key === 'length') return undefined;
  return LABEL.test(key ?? '') ? 'label' : 'data';
}

/**
 * @param {Node} pattern
 * @param {Taint} taint
 * @param {Map<string, Taint>} taints
 */
function bind(pattern, taint, taints) {
  if (pattern.type === 'Identifier') taints.set(pattern.name, taint);
  else if (pattern.type === 'AssignmentPattern') bind(pattern.left, taint, taints);
  else if (pattern.type === 'RestElement' && taint === 'job') taints.set(`...${pattern.argument.name}`, taint);
  else if (pattern.type === 'ObjectPattern') {
    for (const property of pattern.properties) if (property.value) bind(property.value, taintOfMember(taint, keyOf(property)), taints);
  }
}

/**
 * @param {Node | null} node
 * @param {Map<string, Taint>} taints
 * @returns {Taint}
 */
function taintOf(node, taints) {
  const anyOf = (/** @type {Node[]} */ parts) => (parts.some((part) => /job|data/.test(taintOf(part, taints) ?? '')) ? 'data' : undefined);
  switch (node?.type) {
    case 'Identifier':
      return taints.get(node.name);
    case 'ChainExpression':
      return taintOf(node.expression, taints);
    case 'SpreadElement':
      return taints.get(`...${node.argument.name}`) ?? taintOf(node.argument, taints);
    case 'MemberExpression':
      return taintOfMember(taintOf(node.object, taints), keyOf(node));
    case 'TemplateLiteral':
      return anyOf(node.expressions);
    case 'BinaryExpression':
      return node.operator === '+' ? anyOf([node.left, node.right]) : undefined;
    case 'ArrayExpression':
      return anyOf(node.elements);
    case 'ObjectExpression':
      return anyOf(node.properties.map((/** @type {Node} */ property) => property.value ?? property));
    case 'CallExpression':
      return KEEPS_ITS_ARGUMENT.test(nameOf(node.callee)) ? anyOf(node.arguments) : undefined;
    default:
      return undefined;
  }
}

module.exports = { Handler };
