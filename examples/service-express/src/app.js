import { createHash, timingSafeEqual } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import express from "express";
import { logRequests } from "./logging.js";
import { router as orders } from "./orders.js";
import { handleError, problem } from "./problems.js";

/** @param {string} text */
const digest = (text) => createHash("sha256").update(text).digest();

/**
 * @param {string} token
 * @param {import("pg").Pool} [database]
 */
export function createApp(token, database) {
  const app = express();
  app.disable("x-powered-by");
  app.use(logRequests);

  app.get("/live", (_req, res) => res.json({ status: "ok" }));
  app.get("/ready", async (req, res) => {
    try {
      await database?.query("SELECT 1");
      res.json({ status: "ok" });
    } catch (error) {
      req.log.warn({ cause: String(error) }, "the database does not answer");
      res.status(503).json({ status: "unavailable" });
    }
  });
  app.get("/openapi.json", (_req, res) => res.sendFile("openapi.json", { root: import.meta.dirname }));

  app.use("/v1", (req, res, next) => {
    if (timingSafeEqual(digest(req.get("Authorization") ?? ""), digest(`Bearer ${token}`))) return next();
    problem(res.set("WWW-Authenticate", "Bearer"), 401);
  });
  app.use(express.json({ limit: 65536 }));
  app.use("/v1/orders", orders);
  app.get("/v1/ping", (_req, res) => res.json({ pong: true }));
  app.get("/v1/report", async (_req, res) => res.json(await setTimeout(1000, { total: 42 })));
  app.get("/v1/boom", () => {
    throw new Error("SELECT total FROM reports failed");
  });

  app.use((_req, res) => problem(res, 404));
  app.use(handleError);
  return app;
}
