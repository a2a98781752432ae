// Reads a handler's source for what replacing it hides. Finding nothing here proves nothing.
'use strict';
const { keyOf, membersOf, walk } = require('./closures.cjs');

/**
 * @typedef {import('./closures.cjs').Node} Node
 * @typedef {InstanceType<typeof import('./closures.cjs').Code>} Code
 * @typedef {InstanceType<typeof import('./closures.cjs').Inspector>} Inspector
 * @typedef {'job' | 'data' | 'name' | undefined} Taint What a value is: the job, its input or part of it, or its name.
 */

const MAX_FUNCTIONS = 300;
const IDENTIFIER = /(^|_)(id|uuid)s?$|Ids?$/;
const LEVELS = /^(log|info|warn|error|fatal|dir|table)$/;
const KEEPS_ITS_ARGUMENT = /^(stringify|String|inspect|format)$/;

/** @type {(node: Node) => string} */
const nameOf = (node) => (node.type === 'SequenceExpression' ? nameOf(node.expressions.at(-1)) : (node.name ?? keyOf(node) ?? ''));
/** @param {Node} node */
const isCall = (node) => node.type === 'CallExpression' || node.type === 'NewExpression';

/** A handler, with the app's own functions that it may call. */
class Handler {
  /** @type {Code[]} */
  reached = [];
  /** Whether it calls code that cannot be found. */
  isOpaque = false;
  logsInput = '';
  /** @type {{names: Set<unknown>, isStrict: boolean} | undefined} The job names that it tells apart. */
  dispatch;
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
    this.#trace(root, ['job']);
  }

  /**
   * @param {Code} code
   * @param {Node} node
   */
  #functions(code, node) {
    const self = node.type === 'MemberExpression' ? code.resolve(node.object)[0] : undefined;
    return code.resolve(node).flatMap((value) => (typeof value === 'function' ? [this.inspector.open(value, self)] : []));
  }

  /**
   * @param {Code} code
   * @param {boolean} isRoot
   */
  #follow(code, isRoot) {
    this.isOpaque ||= !code.tree && isRoot;
    for (const node of walk(code.tree)) {
      this.isOpaque ||= node.type === 'ImportExpression' || (node.type === 'ThisExpression' && !code.self);
      this.isOpaque ||= isCall(node) && (nameOf(node.callee) === 'require' || node.callee.property?.type === 'PrivateIdentifier');
      if (!['Identifier', 'MemberExpression', 'CallExpression'].includes(node.type)) continue;
      // A table of handlers may hold objects, each with a function.
      const entries = node.computed || isCall(node) ? code.resolve(node).flatMap((entry) => membersOf(entry)) : [];
      const held = entries.flatMap((value) => (typeof value === 'function' ? [this.inspector.open(value)] : []));
      for (const callee of [...this.#functions(code, node), ...held]) {
        if (!callee.isApps || this.reached.includes(callee)) continue;
        if (this.reached.length < MAX_FUNCTIONS) this.reached.push(callee);
        else this.isOpaque = true;
      }
    }
  }

  /** @param {(node: Node, code: Code) => boolean} holds */
  #has(holds) {
    return this.reached.some((code) => [...walk(code.tree)].some((node) => holds(node, code)));
  }

  /** Whether it sets a timer that is more than a pause. */
  hasTimer() {
    return this.#has((node, code) => {
      if (node.type === 'Identifier' || node.type === 'MemberExpression') return code.resolve(node).some(hasTimeoutSetting);
      if (node.type === 'Property') return /timeout|deadline/i.test(keyOf(node) ?? '');
      if (!isCall(node)) return false;
      const name = nameOf(node.callee);
      if (name === 'setTimeout') return /Function/.test(node.arguments[0]?.type) ? !isPause(node.arguments[0]) : /^rej|abort/.test(node.arguments[0]?.name);
      return /timeout|deadline|^race$|^cancelJob$/i.test(name) && name !== 'clearTimeout';
    });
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
    return [...this.#givenTheJob].some((code) => (code === this.reached[0] || code.tree?.async) && swallowsErrors(code.tree));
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
   */
  #trace(code, passed) {
    const key = `${this.reached.indexOf(code)} ${passed}`;
    if (!code.tree || !this.reached.includes(code) || this.#traced.has(key)) return;
    this.#traced.add(key);
    this.#givenTheJob.add(code);
    /** @type {Map<string, Taint>} */
    const taints = new Map();
    /** @type {Map<string, Code[]>} */
    const aliases = new Map();
    code.tree.params.forEach((/** @type {Node} */ parameter, /** @type {number} */ at) => bind(parameter, passed[at], taints));
    const isForDebugging = (/** @type {Node} */ node) => node.type === 'IfStatement' && [...walk(node.test)].some((part) => /debug|verbose|dev|node_env/i.test(part.name ?? ''));
    for (const node of walk(code.tree.body, isForDebugging)) {
      if (node.type === 'VariableDeclarator' && node.init) {
        bind(node.id, taintOf(node.init, taints), taints);
        aliases.set(node.id.name, this.#functions(code, node.init));
      } else if (node.type === 'AssignmentExpression') {
        bind(node.left, taintOf(node.right, taints), taints);
      } else if (isCall(node)) {
        /** @type {Taint[]} */
        const args = node.arguments.map((/** @type {Node} */ arg) => taintOf(arg, taints));
        const shownAt = args.findIndex((taint) => taint === 'data' || taint === 'job');
        if (shownAt >= 0 && this.#prints(code, node.callee, shownAt === 0 && node.arguments[0].type !== 'ObjectExpression')) {
          this.logsInput ||= `${code.place} passes the job's data to ${nameOf(node.callee.object)}.${nameOf(node.callee)}`;
        }
        if (args.some(Boolean)) for (const callee of aliases.get(node.callee.name) ?? this.#functions(code, node.callee)) this.#trace(callee, args);
      }
      this.#noteDispatch(code, node, (part) => taintOf(part, taints) === 'name');
    }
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
    // pino, which has levelVal, prints every field. winston's format may drop them.
    return LEVELS.test(method) && !this.mayRedact && (isMessage || 'levelVal' in logger) && Boolean(logger.isLevelEnabled?.(method));
  }

  /**
   * @param {Code} code
   * @param {Node} node
   * @param {(node: Node) => boolean} isName
   */
  #noteDispatch(code, node, isName) {
    const note = (/** @type {unknown[]} */ names, /** @type {boolean} */ isStrict) => {
      const isKnown = names.length > 0 && !names.includes(undefined);
      this.dispatch = { names: new Set([...(this.dispatch?.names ?? []), ...names]), isStrict: isKnown && isStrict && this.dispatch?.isStrict !== false };
    };
    const throws = (/** @type {Node[]} */ statements) => statements.some((statement) => [...walk(statement)].some((part) => part.type === 'ThrowStatement'));
    const table = node.type === 'MemberExpression' && node.computed && isName(node.property) ? node.object
      : isCall(node) && keyOf(node.callee) === 'get' && node.arguments[0] && isName(node.arguments[0]) && node.callee.object;
    if (node.type === 'SwitchStatement' && isName(node.discriminant)) {
      /** @type {Node[]} */
      const cases = node.cases;
      const fallback = cases.find((each) => !each.test);
      note(cases.filter((each) => each.test).map((each) => code.resolve(each.test)[0]), !fallback || throws(fallback.consequent));
    } else if (node.type === 'BinaryExpression' && /^[!=]==?$/.test(node.operator) && (isName(node.left) || isName(node.right))) {
      note([code.resolve(isName(node.left) ? node.right : node.left)[0]], code.tree?.body.body?.at(-1)?.type === 'ThrowStatement');
    } else if (table) {
      const holdsHandlers = code.resolve(node).some((entry) => [entry, ...membersOf(entry)].some((value) => typeof value === 'function'));
      const [holder] = code.resolve(table);
      const hasFallback = [...walk(code.tree)].some((part) => part.type === 'LogicalExpression' && part.left === node);
      if (holdsHandlers || !holder) note(holder instanceof Map ? [...holder.keys()] : Object.keys(Object(holder)), !hasFallback);
    }
  }
}

/**
 * Whether all of a function's work is inside a try whose catch throws nothing that BullMQ retries.
 * @param {Node | undefined} tree
 */
function swallowsErrors(tree) {
  const isFinal = (/** @type {Node} */ node) => node.type === 'ThrowStatement' && isCall(node.argument) && nameOf(node.argument.callee) === 'UnrecoverableError';
  const hides = (/** @type {Node} */ node) => {
    const handler = node.type === 'TryStatement' ? node.handler : isCall(node) && keyOf(node.callee) === 'catch' && node.arguments[0];
    return Boolean(handler) && ![...walk(handler, isFinal)].some((part) => part.type === 'ThrowStatement' || /reject|throw/i.test(part.name ?? ''));
  };
  const outside = [...walk(tree?.body, (node) => hides(node) || (node.type === 'AwaitExpression' && hides(node.argument)))];
  return [...walk(tree)].some(hides) && !outside.some((node) => node.type === 'AwaitExpression');
}

/**
 * Whether a value is a client that was made with a time limit, or the options for one.
 * @param {unknown} value
 */
function hasTimeoutSetting(value) {
  const holders = [value, ...['defaults', 'options', 'config', '_api'].flatMap((key) => membersOf(value, key))];
  const keys = ['timeout', 'timeoutMs', 'requestTimeout', 'socketTimeout', 'query_timeout', 'statement_timeout'];
  return holders.some((holder) => keys.flatMap((key) => membersOf(holder, key)).some((limit) => typeof limit === 'number' && limit > 0));
}

/** @param {Node} callback */
function isPause(callback) {
  return [...walk(callback.body)].filter(isCall).every((call) => /^(res|resolve|r|done|ok)$/.test(nameOf(call.callee)));
}

/**
 * @param {Taint} holder
 * @param {string | undefined} key
 * @returns {Taint}
 */
function taintOfMember(holder, key) {
  if (holder === 'job') return key === 'data' || key === 'name' ? key : undefined;
  return holder === 'data' && key !== 'length' && !IDENTIFIER.test(key ?? '') ? 'data' : undefined;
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
