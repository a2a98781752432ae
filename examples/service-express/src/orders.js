import { Router } from "express";
import { problem } from "./problems.js";

const MAX_PAGE_SIZE = 100;

/** @type {{id: number, sku: string}[]} */
const orders = Array.from({ length: 150 }, (_, index) => ({ id: index + 1, sku: "sample" }));
/** @type {Map<string, (typeof orders)[number]>} */
const ordersByKey = new Map();

export const router = Router();

router.get("/", (req, res) => {
  const limit = Math.min(Number(req.query.limit ?? 20), MAX_PAGE_SIZE);
  const after = Number(req.query.after ?? 0);
  if (!Number.isInteger(limit) || limit < 1 || !Number.isInteger(after) || after < 0) {
    return problem(res, 400, "limit and after must be positive whole numbers");
  }
  const end = after + limit;
  const next = end < orders.length ? `${req.baseUrl}?limit=${limit}&after=${end}` : null;
  res.json({ items: orders.slice(after, end), next });
});

router.post("/", (req, res) => {
  const sku = req.body?.sku;
  if (typeof sku !== "string") return problem(res, 422, "sku must be a string");
  const key = req.get("Idempotency-Key");
  let order = key ? ordersByKey.get(key) : undefined;
  if (order && order.sku !== sku) return problem(res, 409, "this key was used for another order");
  if (!order) {
    order = { id: orders.length + 1, sku };
    orders.push(order);
    if (key) ordersByKey.set(key, order);
  }
  res.status(201).location(`${req.baseUrl}/${order.id}`).json(order);
});

router.get("/:id", (req, res) => {
  const order = orders[Number(req.params.id) - 1];
  if (order) res.json(order);
  else problem(res, 404);
});
