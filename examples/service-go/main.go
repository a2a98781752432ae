// Command service-go is a small orders API on net/http and slog.
package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

func main() {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stdout, nil)).
		With("service", "orders", "version", "1.0.0", "env", cmp.Or(os.Getenv("APP_ENV"), "development")))
	if err := run(); err != nil {
		slog.Error("cannot serve", "error", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()

	token := os.Getenv("API_TOKEN")
	if token == "" {
		return errors.New("API_TOKEN is not set")
	}
	ping := func(context.Context) error { return nil }
	if url := os.Getenv("DATABASE_URL"); url != "" {
		database, err := pgxpool.New(ctx, url)
		if err != nil {
			return err
		}
		defer database.Close()
		ping = database.Ping
	}

	listener, err := net.Listen("tcp", ":"+cmp.Or(os.Getenv("PORT"), "8080"))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: observe(routes(token, ping)), ReadHeaderTimeout: 5 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	slog.Info("listening", "address", listener.Addr().String())

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	slog.Info("stopping")
	deadline, cancel := context.WithTimeout(context.Background(), 9*time.Second)
	defer cancel()
	return server.Shutdown(deadline)
}
