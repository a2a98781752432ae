// Express as its own guide starts it.
import express from "express";

const app = express();
app.use(express.json());
app.get("/v1/ping", (_req, res) => res.send("Hello World!"));
app.get("/v1/report", (_req, res) => setTimeout(() => res.json({ total: 42 }), 1000));
app.get("/v1/boom", () => {
  throw new Error("BROKEN");
});
app.get("/v1/orders", (_req, res) => res.json([]));
app.post("/v1/orders", (req, res) => res.json(req.body));

app.listen(process.env.PORT, () => console.log(`Example app listening on port ${process.env.PORT}`));
