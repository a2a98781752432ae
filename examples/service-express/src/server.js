import pg from "pg";
import { createApp } from "./app.js";
import { logger } from "./logging.js";

const { API_TOKEN, DATABASE_URL, PORT = "3000" } = process.env;
if (!API_TOKEN) {
  logger.fatal("API_TOKEN is not set");
  process.exit(1);
}

const database = DATABASE_URL
  ? new pg.Pool({ connectionString: DATABASE_URL, connectionTimeoutMillis: 800, query_timeout: 800 })
  : undefined;
// Without this listener, an idle connection that breaks ends the process.
database?.on("error", (error) => logger.warn({ cause: error.message }, "lost a database connection"));

const server = createApp(API_TOKEN, database).listen(Number(PORT), (error) => {
  if (error) {
    logger.fatal(error, "cannot listen");
    process.exit(1);
  }
  logger.info({ port: Number(PORT) }, "listening");
});

process.once("SIGTERM", () => {
  logger.info("stopping");
  server.close(() => database?.end());
  // close() leaves a busy keep-alive connection open after its response.
  setInterval(() => server.closeIdleConnections(), 50).unref();
  setTimeout(() => process.exit(1), 9000).unref();
});
