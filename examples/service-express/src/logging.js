import { randomUUID } from "node:crypto";
import { pino } from "pino";
import { pinoHttp } from "pino-http";

export const logger = pino({
  base: { service: "orders", version: "1.0.0", env: process.env.NODE_ENV ?? "development" },
});

export const logRequests = pinoHttp({
  logger,
  genReqId(req, res) {
    const given = String(req.headers["x-request-id"] ?? "");
    const id = /^[\w-]{1,64}$/.test(given) ? given : randomUUID();
    res.setHeader("X-Request-Id", id);
    return id;
  },
  customLogLevel: (_req, res) => (res.err ? "error" : "info"),
  // The default serializers log the query and every header.
  serializers: {
    req: (req) => ({ id: req.id, method: req.method, path: req.url.split("?")[0] }),
    res: (res) => ({ status: res.statusCode }),
  },
});
