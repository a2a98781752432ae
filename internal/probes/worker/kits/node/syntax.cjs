// Questions about a syntax tree that need no values.
'use strict';

/** @typedef {{type: string, start: number, end: number, [key: string]: any}} Node An ESTree node. */

const LEVELS = /^(log|info|warn|error|fatal|dir|table)$/;
// Waiting for these is not what a job is for.
const CHORES = /^(updateProgress|updateData|log|sleep|delay|setTimeout)$/;

/**
 * Yields a tree's nodes, each after its children.
 * @param {Node | undefined} node
 * @param {(node: Node) => boolean} [skips]
 * @returns {Generator<Node>}
 */
function* walk(node, skips) {
  if (typeof node?.type !== 'string' || skips?.(node)) return;
  for (const child of Object.values(node).flat()) yield* walk(child, skips);
  yield node;
}

/**
 * Returns the name of the property that a node reads, unless that is worked out at run time.
 * @param {Node} node
 * @returns {string | undefined}
 */
function keyOf(node) {
  const key = node.property ?? node.key;
  return key && (node.computed ? key.value : (key.name ?? key.value));
}

/** @type {(node: Node) => string} */
const nameOf = (node) => (node.type === 'SequenceExpression' ? nameOf(node.expressions.at(-1)) : (node.name ?? keyOf(node) ?? ''));
/** @param {Node | null | undefined} node */
const isCall = (node) => node?.type === 'CallExpression' || node?.type === 'NewExpression';
/** For an old target, tsc turns await into yield. @param {Node} node */
const isAwait = (node) => node.type === 'AwaitExpression' || node.type === 'YieldExpression';
/** @param {Node | undefined} node */
const throws = (node) => [...walk(node)].some((part) => part.type === 'ThrowStatement');

/**
 * Lists what a function waits for, and the calls whose result it returns.
 * @param {Node | undefined} tree
 * @param {(node: Node) => boolean} [skips]
 * @returns {Node[]}
 */
function workIn(tree, skips) {
  const nodes = [...walk(tree, skips)];
  const returned = [...nodes.filter((node) => node.type === 'ReturnStatement').map((node) => node.argument), tree?.expression === true && tree.body];
  return [...nodes.filter(isAwait).map((node) => node.argument), ...returned.filter(isCall)]
    .filter((node) => node && !skips?.(node) && !(isCall(node) && (CHORES.test(nameOf(node.callee)) || nameOf(node.callee) === '__awaiter')));
}

module.exports = { LEVELS, isAwait, isCall, keyOf, nameOf, throws, walk, workIn };
