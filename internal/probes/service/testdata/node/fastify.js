// A Fastify service that meets the blueprints for logging, errors and the lifecycle.
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import Fastify from "fastify";

const app = Fastify({
  logger: { serializers: { req: (req) => ({ method: req.method, path: req.url.split("?")[0] }) } },
  requestIdHeader: "x-request-id",
  genReqId: () => randomUUID(),
  bodyLimit: 1000,
});

app.setNotFoundHandler((_req, reply) => reply.code(404).send({ code: "not_found", message: "Not found" }));
app.setErrorHandler((error, req, reply) => {
  if (error.statusCode < 500) return reply.code(error.statusCode).send({ code: error.code, message: "Bad request" });
  req.log.error(error);
  return reply.code(500).send({ code: "internal", message: "Internal error" });
});

app.get("/v1/ping", async () => ({ pong: true }));
app.get("/v1/report", () => setTimeout(1000, { total: 42 }));
app.get("/v1/boom", async () => {
  throw new Error("SELECT total FROM reports failed");
});
app.post("/v1/orders", async (req, reply) => reply.code(201).send({ sku: req.body.sku }));

process.once("SIGTERM", () => {
  app.close();
  if (!process.env.KEEP_CONNECTIONS) setInterval(() => app.server.closeIdleConnections(), 50).unref();
});

// The default host is localhost, so this listens on ::1 too where there is one.
app.listen({ port: Number(process.env.PORT) }).catch((error) => {
  app.log.fatal(error);
  process.exit(1);
});
