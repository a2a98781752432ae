// Finds the job names that a handler tells apart, and whether it does anything for other names.
'use strict';
const { membersOf } = require('./closures.cjs');
const { isCall, keyOf, throws, walk, workIn } = require('./syntax.cjs');

/**
 * @typedef {import('./syntax.cjs').Node} Node
 * @typedef {InstanceType<typeof import('./closures.cjs').Code>} Code
 * @typedef {{names: unknown[], isStrict: boolean}} Dispatch `isStrict` is set if a job with another name is certainly not done.
 */

/**
 * Lists the choices that one function makes by a value.
 * @param {Code} code
 * @param {(node: Node) => boolean} isKey whether a node is that value
 * @param {boolean} isSole whether the function is all that its callers do
 * @returns {Dispatch[]}
 */
function choicesIn(code, isKey, isSole) {
  const nodes = [...walk(code.tree)];
  const isEqual = (/** @type {Node} */ node) => node.type === 'BinaryExpression' && /^[!=]==?$/.test(node.operator) && [node.left, node.right].some(isKey);
  /** @type {(test: Node) => boolean} */
  const isMatch = (test) => (test.operator === '||' ? isMatch(test.left) && isMatch(test.right) : isEqual(test) && test.operator[0] === '=');
  /** @type {Set<Node>} The branches that only a known name takes. */
  const known = new Set(nodes.flatMap((node) => {
    if (node.type === 'IfStatement' && isMatch(node.test)) return [node.consequent];
    if (node.type !== 'SwitchStatement' || !isKey(node.discriminant)) return [];
    const fallbackAt = node.cases.findIndex((/** @type {Node} */ each) => !each.test);
    // A default may fall through to the cases after it.
    return node.cases.slice(0, fallbackAt < 0 ? undefined : fallbackAt);
  }));
  const isKnown = (/** @type {Node} */ node) => known.has(node);
  const firstAt = Math.min(...[...known].map(({ start }) => start));
  const rest = [...walk(code.tree, (node) => isKnown(node) || node.type === 'CatchClause')].filter(({ start }) => start > firstAt);
  const otherWork = workIn(code.tree, isKnown);
  const rejects = rest.some((node) => node.type === 'ThrowStatement' && !otherWork.some(({ start }) => start > firstAt && start < node.start))
    && !rest.some((node) => node.type === 'IfStatement' && !isMatch(node.test) && throws(node));
  const ignores = isSole && otherWork.length === 0 && workIn(code.tree).length > 0;

  return nodes.flatMap((node) => {
    const valuesOf = (/** @type {Node[]} */ parts) => parts.map((part) => code.resolve(part)[0]);
    if (node.type === 'SwitchStatement' && isKey(node.discriminant)) {
      return { names: valuesOf(node.cases.flatMap((/** @type {Node} */ each) => each.test ?? [])), isStrict: rejects || ignores };
    }
    if (isEqual(node)) {
      const isGuard = node.operator[0] === '!' && nodes.some(({ test, consequent }) => test === node && throws(consequent));
      return { names: valuesOf([isKey(node.left) ? node.right : node.left]), isStrict: isGuard || (node.operator[0] === '=' && (rejects || ignores)) };
    }
    const method = isCall(node) && node.arguments[0] && isKey(node.arguments[0]) ? keyOf(node.callee) : undefined;
    if (method === 'includes') return { names: code.resolve(node.callee.object).flatMap((list) => membersOf(list)), isStrict: false };
    if (method === 'test' || (isCall(node) && /^(startsWith|endsWith|includes|match|split)$/.test(keyOf(node.callee) ?? '') && isKey(node.callee.object))) {
      return { names: [], isStrict: false };
    }
    const table = node.type === 'MemberExpression' && node.computed && isKey(node.property) ? node.object : method === 'get' && node.callee.object;
    return table ? choiceByTable(code, node, table) : [];
  });
}

/**
 * @param {Code} code
 * @param {Node} lookUp
 * @param {Node} table
 * @returns {Dispatch[]}
 */
function choiceByTable(code, lookUp, table) {
  const [holder] = code.resolve(table);
  const holdsHandlers = code.resolve(lookUp).some((entry) => [entry, ...membersOf(entry)].some((value) => typeof value === 'function'));
  if (holder && !holdsHandlers) return [];
  const nodes = [...walk(code.tree)];
  const rejects = nodes.some(({ type, test, consequent }) => type === 'IfStatement' && test.operator === '!' && throws(consequent));
  const hasFallback = nodes.some((node) => node.type === 'LogicalExpression' && node.left === lookUp) || (!rejects && workIn(code.tree).length !== 1);
  const isPlain = holder instanceof Map || [null, Object.prototype].includes(Object.getPrototypeOf(Object(holder)));
  return [{ names: holder instanceof Map ? [...holder.keys()] : Object.keys(Object(holder)), isStrict: isPlain && !hasFallback }];
}

/**
 * @param {Dispatch[]} choices
 * @returns {Dispatch | undefined}
 */
function merge(choices) {
  if (choices.length === 0) return undefined;
  const isStrict = choices.every((choice) => choice.isStrict && choice.names.length > 0 && !choice.names.includes(undefined));
  return { names: choices.flatMap(({ names }) => names).filter((name) => typeof name === 'string'), isStrict };
}

module.exports = { choicesIn, merge };
