import { STATUS_CODES } from "node:http";

/**
 * Sends an RFC 9457 problem document.
 * @param {import("express").Response} res
 * @param {number} status
 * @param {string} [detail]
 */
export function problem(res, status, detail) {
  res.status(status).type("application/problem+json");
  res.json({ type: "about:blank", title: STATUS_CODES[status], status, detail });
}

/** @type {import("express").ErrorRequestHandler} */
export function handleError(error, _req, res, _next) {
  // A body parser's error holds the body, so it is neither logged nor sent.
  if (error.status >= 400 && error.status < 500) return problem(res, error.status);
  // pino-http logs this with the request.
  res.err = error;
  if (res.headersSent) res.destroy();
  else problem(res, 500);
}
