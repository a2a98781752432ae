// Makes up a job's input and result, in whatever shape the app's listeners expect.
'use strict';
const { caller } = require('./link.cjs');

/** Fields that say which record or which kind of job is meant. The app may log them. */
const LABEL = /(^|_)(id|uuid|type|kind)s?$|(Id|ID|Uuid|UUID|Type|Kind)s?$/;

/**
 * Returns `{value: text}`. To the app's own code it also has every other field, at any depth, and each reads as the text.
 * @param {string} text
 * @returns {object}
 */
function standIn(text) {
  return new Proxy({ value: text }, {
    get(fields, key) {
      if (key === Symbol.toPrimitive) return () => text;
      if (key === Symbol.iterator) return isReadByApp() ? () => [standIn(text)].values() : undefined;
      if (typeof key === 'symbol' || key in fields || key === 'then' || key === 'toJSON' || !isReadByApp()) return Reflect.get(fields, key);
      if (LABEL.test(key)) return '1';
      if (/ur[il]$/i.test(key)) return `https://rcf.invalid/${text}`;
      const like = [[standIn(text)], text, 1].find((value) => key in Object(value));
      const member = like ? Reflect.get(Object(like), key) : standIn(text);
      return typeof member === 'function' ? member.bind(like) : member;
    },
  });
}

// A logger that finds `message` or `headers` would take the value for an error or a request.
const isReadByApp = () => !/node_modules|node:/.test(caller());

module.exports = { LABEL, standIn };
